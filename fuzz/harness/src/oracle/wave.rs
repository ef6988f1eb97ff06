//! Runs a case's trials as the lanes of GPU waves. Each lane must give what its input gives alone.
//!
//! Trials whose `inreg` arguments are equal, down to the memory behind them, form one wave, or
//! several if they are many. Spare lanes repeat inputs. Each lane has its own copy of every buffer
//! that no `inreg` argument leads to. All this depends only on the trials, so a saved case replays.
//!
//! Hardware may round an estimate, such as a reciprocal, either way, so a trial fails only if it is wrong every way.

use cranelift_entity::{EntityRef, PrimaryMap};
use phizz_emulators::wave::{Estimate, Launch, MOST_ARGUMENTS, WaveExecutor};
use phizz_emulators::{Junk, Region, Returned};
use phizz_ir::input::{Argument, BufferId, BufferPointer, Input};
use phizz_ir::outcome::Object;
use phizz_ir::{Function, Parameter};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Extent, Placement};
use super::{Tally, explain, is_callable, seed_of};
use crate::case::{Case, Trial};
use crate::loader::Linked;
use crate::verdict::{Failure, Problem, Skip, Verdict};

/// Fuel, in backward jumps, for a wave and for each step of each of its inputs. That is enough for
/// lanes that all go different ways, even where one operation becomes a loop over its bits.
const FUEL_PER_WAVE: u64 = 4096;
const FUEL_PER_STEP: u64 = 80;

const RESULT_BYTES: usize = 8;

/// The ways in which a wave that fails is run again.
const OTHER_ESTIMATES: [Estimate; 8] = {
    use Estimate::{Larger, Mixed, Smaller};
    [Smaller, Larger, Mixed(0), Mixed(1), Mixed(2), Mixed(3), Mixed(4), Mixed(5)]
};

const UNDECIDED: &str =
    "a mismatch that depends on the last bits of an estimate, such as `v_rcp_f32`";

/// Why a function cannot be the entry point of a wave, if it cannot.
pub fn refusal(function: &Function) -> Option<String> {
    let parameters = &function.signature.parameters;
    let uniform = parameters.iter().filter(|parameter| parameter.attributes.inreg).count();
    if !is_callable(function) {
        Some("an entry point that cannot be called".into())
    } else {
        (uniform.max(parameters.len() - uniform) > MOST_ARGUMENTS)
            .then(|| format!("more than {MOST_ARGUMENTS} uniform or divergent parameters"))
    }
}

/// Judges a case whose code is in `linked`, which `executor` has loaded.
pub fn judge(case: &Case, linked: &Linked, executor: &mut WaveExecutor) -> Verdict {
    let function = &case.module.functions[case.entry];
    if let Some(cause) = refusal(function) {
        return Problem::unsupported(cause).into();
    }
    let Some(entry) = linked.address_of(&function.name) else {
        return Problem::unsupported("an entry point that has no symbol").into();
    };
    let (lanes, placement) = (executor.lanes(), Placement::new(&case.module, linked));
    let mut oracle = WaveOracle { case, entry, executor, placement };
    let groups = groups(&function.signature.parameters, &case.trials);
    let mut tally = Tally::default();
    if groups.iter().map(Vec::len).sum::<usize>() < case.trials.len() {
        tally.skip = Some(Skip::Unsupported("a write to memory that lanes share".into()));
    }
    for members in groups.iter().flat_map(|group| group.chunks(lanes)) {
        match oracle.run(members, Estimate::Nearest) {
            Err(cause) => tally.skip = Some(cause),
            Ok(wrong) if wrong.is_empty() => tally.compared += members.len() as u32,
            Ok(wrong) => match oracle.always_wrong(members, wrong) {
                Some((trial, failure)) => return tally.failed(trial, failure),
                None => tally.skip = Some(Skip::Unsupported(UNDECIDED.into())),
            },
        }
    }
    tally.finish(case, linked)
}

/// A failure in one run of a wave.
struct Wrong {
    trial: usize,
    /// `None` if the wave as a whole failed, so that none of its trials is right.
    lane: Option<usize>,
    failure: Failure,
}

/// A trial that can be a lane.
struct Member {
    trial: usize,
    /// The buffers that its `inreg` arguments lead to, in the order in which they are reached.
    shared: SmallVec<[BufferId; 4]>,
}

/// Trials that agree on what lanes share, and write none of it.
fn groups(parameters: &[Parameter], trials: &[Trial]) -> Vec<Vec<Member>> {
    let (mut groups, mut indices) = (Vec::new(), FxHashMap::default());
    for (index, trial) in trials.iter().enumerate() {
        let (uniform, shared) = uniform_part(parameters, &trial.input);
        let is_own = |object| matches!(object, Object::Buffer(id) if !shared.contains(&id));
        if trial.expected.written.iter().all(|contents| is_own(contents.object)) {
            let group = *indices.entry(uniform).or_insert(groups.len());
            groups.resize_with(indices.len(), Vec::new);
            groups[group].push(Member { trial: index, shared });
        }
    }
    groups
}

/// The `inreg` arguments with the buffers behind them numbered afresh, and those buffers' old names.
fn uniform_part(parameters: &[Parameter], input: &Input) -> (Input, SmallVec<[BufferId; 4]>) {
    let renumber = |pointer: BufferPointer, reached: &mut SmallVec<[BufferId; 4]>| {
        let index = reached.iter().position(|&id| id == pointer.buffer).unwrap_or_else(|| {
            reached.push(pointer.buffer);
            reached.len() - 1
        });
        BufferPointer { buffer: BufferId::new(index), ..pointer }
    };
    let (mut part, mut reached) = (Input::default(), SmallVec::new());
    let arguments = parameters.iter().zip(&input.arguments);
    for (_, argument) in arguments.filter(|(parameter, _)| parameter.attributes.inreg) {
        part.arguments.push(match *argument {
            Argument::Pointer(pointer) => Argument::Pointer(renumber(pointer, &mut reached)),
            _ => argument.clone(),
        });
    }
    while let Some(&id) = reached.get(part.buffers.len()) {
        let mut buffer = input.buffers[id].clone();
        buffer
            .pointers
            .iter_mut()
            .for_each(|(_, pointer)| *pointer = renumber(*pointer, &mut reached));
        part.buffers.push(buffer);
    }
    (part, reached)
}

/// For each lane, which of `count` inputs it gets. A full set keeps its order. Otherwise the pattern
/// makes masks of stripes, runs, scattered lanes, single lanes, or lanes in only one half.
fn arrange(count: usize, lanes: usize, junk: &mut Junk) -> Vec<usize> {
    if count == lanes {
        return (0..lanes).collect();
    }
    let mut below = |bound: usize| junk.word() as usize % bound;
    let (pattern, commonest) = (below(5), below(count));
    let mut inputs: Vec<usize> = (0..lanes)
        .map(|lane| match pattern {
            0 => lane % count,
            1 => lane * count / lanes,
            _ if lane < count => lane,
            2 => below(count),
            _ => commonest,
        })
        .collect();
    if matches!(pattern, 2 | 3) {
        (1..lanes).for_each(|lane| inputs.swap(lane, below(lane + 1)));
    }
    inputs.rotate_right([0, lanes / 2, lanes - count, below(lanes)][below(4)]);
    inputs
}

struct Lane {
    trial: usize,
    buffers: PrimaryMap<BufferId, Extent>,
    /// Where its own buffers end.
    end: usize,
}

struct WaveOracle<'a> {
    case: &'a Case,
    entry: u64,
    executor: &'a mut WaveExecutor,
    placement: Placement<'a>,
}

impl WaveOracle<'_> {
    /// The first of the trials that are `wrong` which no other estimate puts right.
    fn always_wrong(
        &mut self,
        members: &[Member],
        mut wrong: Vec<Wrong>,
    ) -> Option<(usize, Failure)> {
        let is_among =
            |wrong: &[Wrong], trial| wrong.iter().any(|it| it.trial == trial || it.lane.is_none());
        let mut trials = Vec::from_iter(members.iter().map(|member| member.trial));
        trials.retain(|&trial| is_among(&wrong, trial));
        let others = if self.executor.has_met_estimate() { &OTHER_ESTIMATES[..] } else { &[] };
        for &estimate in others {
            let again = self.run(members, estimate).ok()?;
            trials.retain(|&trial| is_among(&again, trial));
        }
        let stays =
            |it: &Wrong| trials.contains(&it.trial) || it.lane.is_none() && !trials.is_empty();
        let Wrong { trial, lane, failure } = wrong.swap_remove(wrong.iter().position(stays)?);
        let place =
            lane.map_or("in the wave of this input".into(), |lane| format!("in lane {lane}"));
        Some((trial, Failure { detail: format!("{place}: {}", failure.detail), ..failure }))
    }

    /// What is wrong in one run of a wave, in the order of its lanes, or the cause of a skip.
    fn run(&mut self, members: &[Member], estimate: Estimate) -> Result<Vec<Wrong>, Skip> {
        let blame = |problem, trial, lane| match problem {
            Problem::Failure(failure) => Ok(Wrong { trial, lane, failure }),
            Problem::Skip(cause) => Err(cause),
        };
        let (case, first) = (self.case, members[0].trial);
        let signature = &case.module.functions[case.entry].signature;
        let seed = seed_of(&case.trials[first].input.arguments).wrapping_add(first as u64);
        let (mut lanes, [uniform, divergent]) =
            self.place(members, seed).map_err(|problem| Skip::Unsupported(problem.to_string()))?;
        let steps: u64 =
            members.iter().map(|member| case.trials[member.trial].expected.steps).sum();
        let launch = Launch {
            entry: self.entry,
            results: Region::Buffers.base(),
            uniform: &uniform,
            divergent: &divergent,
            buffers: self.placement.buffers(),
            fuel: FUEL_PER_WAVE + FUEL_PER_STEP * steps,
            seed,
            estimate,
        };
        let mut returned = match self.executor.launch(&launch) {
            Ok((globals, buffers)) => Returned { result: 0, globals, buffers },
            Err(error) => {
                return Ok(vec![blame(explain(&error, case, &case.trials[first]), first, None)?]);
            }
        };
        let mut wrong = Vec::new();
        for (index, lane) in lanes.iter_mut().enumerate() {
            let expected = &case.trials[lane.trial].expected;
            let actual = u64::from_le_bytes(returned.buffers.as_chunks().0[index]);
            // The entry convention leaves junk above a result, whatever its attributes.
            let result = signature.result.ty.into();
            self.placement.exchange(&mut lane.buffers);
            let checked = (self.placement.check_result(actual, expected, &result, 0))
                .and_then(|()| self.placement.check_written(expected, &mut returned));
            self.placement.exchange(&mut lane.buffers);
            if let Err(problem) = checked {
                wrong.push(blame(problem, lane.trial, Some(index))?);
            }
        }
        let (initial, results) = (self.placement.buffers(), ..RESULT_BYTES * lanes.len());
        returned.buffers[results].copy_from_slice(&initial[results]);
        if !wrong.is_empty() || returned.buffers == initial && returned.globals.is_empty() {
            return Ok(wrong);
        }
        let intact =
            initial.iter().zip(&*returned.buffers).take_while(|(was, now)| was == now).count();
        let index = lanes.iter().position(|lane| intact < lane.end).unwrap_or(0);
        self.placement.exchange(&mut lanes[index].buffers);
        let stray = self.placement.check_untouched(&returned).err();
        stray.into_iter().map(|problem| blame(problem, lanes[index].trial, Some(index))).collect()
    }

    /// Lays out the results and then each lane's buffers. Gives the uniform and divergent arguments.
    fn place(
        &mut self,
        members: &[Member],
        seed: u64,
    ) -> Result<(Vec<Lane>, [Vec<phizz_emulators::Argument>; 2]), Problem> {
        let parameters = &self.case.module.functions[self.case.entry].signature.parameters;
        let (count, mut junk) = (self.executor.lanes(), Junk::new(!seed));
        let (mut lanes, mut shared) = (Vec::with_capacity(count), Vec::new());
        let (mut uniform, mut divergent) =
            (Vec::new(), Vec::with_capacity(count * parameters.len()));
        self.placement.start(RESULT_BYTES * count, &mut junk);
        for member in
            arrange(members.len(), count, &mut junk).into_iter().map(|index| &members[index])
        {
            let input = &self.case.trials[member.trial].input;
            let placed =
                |id| shared.get(member.shared.iter().position(|&other| other == id)?).copied();
            self.placement.add_buffers(input, &mut junk, placed)?;
            for (parameter, argument) in parameters.iter().zip(&input.arguments) {
                let (bits, width) =
                    (self.placement.bits_of(argument), self.case.module.types.bits(parameter.ty));
                match parameter.attributes.inreg {
                    false => divergent.push(phizz_emulators::Argument { bits, width }),
                    true if lanes.is_empty() => {
                        uniform.push(phizz_emulators::Argument { bits, width })
                    }
                    true => {}
                }
            }
            let mut buffers = PrimaryMap::new();
            self.placement.exchange(&mut buffers);
            if lanes.is_empty() {
                shared.extend(member.shared.iter().map(|&id| buffers[id]));
            }
            lanes.push(Lane { trial: member.trial, buffers, end: self.placement.buffers().len() });
        }
        Ok((lanes, [uniform, divergent]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_input_gets_a_lane_and_any_lane_may_stand_alone() {
        for lanes in [32, 64] {
            let mut lone_lanes = vec![false; lanes];
            for (count, seed) in
                (1..=lanes).flat_map(|count| (0..40).map(move |seed| (count, seed)))
            {
                let inputs = arrange(count, lanes, &mut Junk::new(seed));
                assert!(inputs.len() == lanes && (0..count).all(|input| inputs.contains(&input)));
                let is_alone =
                    |&lane: &usize| inputs.iter().filter(|&&i| i == inputs[lane]).count() == 1;
                (0..lanes)
                    .filter(|_| count <= 16)
                    .filter(is_alone)
                    .for_each(|lane| lone_lanes[lane] = true);
            }
            assert!(!lone_lanes.contains(&false));
        }
    }
}
