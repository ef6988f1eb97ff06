//! Runs a case's trials as the lanes of GPU waves. Each lane must give what its input gives alone.
//!
//! Trials whose `inreg` arguments are equal, down to the memory behind them, form one wave, or
//! several if they are many. Spare lanes repeat inputs. Each lane has its own copy of every buffer
//! that no `inreg` argument leads to. All this depends only on the trials, so a saved case replays.
//!
//! Code [for HSA](super::kernel) can also run in part of a wave. So a trial that touches what lanes
//! would share runs in one lane by itself, and a kernel's in the work-group that its input states.
//!
//! Hardware may round an estimate, such as a reciprocal, either way, so a trial fails only if it is wrong every way.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use phizz_emulators::wave::{Aperture, Dispatch, Estimate, Launch, MOST_ARGUMENTS, WaveExecutor};
use phizz_emulators::{Junk, Region, Returned};
use phizz_ir::annotation::Promise;
use phizz_ir::grid::WorkGroup;
use phizz_ir::input::{Argument, BufferId, BufferPointer, Input};
use phizz_ir::outcome::Object;
use phizz_ir::{AddressSpace, Function, Module};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kernel::{self, ROW_BYTES, SLOT_BYTES};
use super::memory::{Extent, Placement};
use super::{Tally, explain, is_callable, seed_of};
use crate::case::{Case, Trial};
use crate::loader::Linked;
use crate::verdict::{Failure, Problem, Skip, Verdict};

/// Fuel, in backward jumps, for a wave and for each step of each of its inputs. That is enough for
/// lanes that all go different ways, even where one operation becomes a loop over its bits.
const FUEL_PER_WAVE: u64 = 4096;
const FUEL_PER_STEP: u64 = 80;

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
    let entrance = match Entrance::of(function, linked) {
        Ok(entrance) => entrance,
        Err(cause) => return Problem::unsupported(cause).into(),
    };
    let are_uniform = match entrance {
        Entrance::Shader(_) => {
            function.signature.parameters.iter().map(|it| it.attributes.inreg).collect()
        }
        _ => kernel::uniform_parameters(&case.module, function),
    };
    let (groups, mut loners) = match entrance {
        Entrance::Shader(_) => groups(&are_uniform, &case.trials),
        Entrance::Launcher(_) if !minds_its_group(&case.module) => {
            groups(&are_uniform, &case.trials)
        }
        _ => (Vec::new(), Vec::from_iter((0..case.trials.len()).map(Member::alone))),
    };
    let mut tally = Tally::default();
    if let (Entrance::Shader(_), [_, ..]) = (entrance, &loners[..]) {
        tally.skip = Some(Skip::Unsupported("a write to memory that lanes share".into()));
        loners.clear();
    }
    let (lanes, placement) = (executor.lanes(), Placement::new(case, linked));
    let mut oracle = WaveOracle { case, entrance, are_uniform, executor, placement };
    let full =
        groups.iter().flat_map(|group| group.chunks(lanes)).map(|members| Wave { members, lanes });
    for wave in full.chain(loners.chunks(1).map(|members| Wave { members, lanes: 1 })) {
        match oracle.run(wave, Estimate::Nearest) {
            Err(cause) => tally.skip = Some(cause),
            Ok(wrong) if wrong.is_empty() => tally.compared += wave.members.len() as u32,
            Ok(wrong) => match oracle.always_wrong(wave, wrong) {
                Some((trial, failure)) => return tally.failed(trial, failure),
                None => tally.skip = Some(Skip::Unsupported(UNDECIDED.into())),
            },
        }
    }
    tally.finish(case, linked)
}

/// How a function is entered, with the address of the code or of the kernel's descriptor.
#[derive(Clone, Copy)]
enum Entrance {
    Shader(u64),
    Launcher(u64),
    Kernel(u64),
}

impl Entrance {
    fn of(function: &Function, linked: &Linked) -> Result<Entrance, String> {
        let descriptor = linked.address_of(&kernel::descriptor_name(function));
        let entrance = match descriptor {
            _ if function.is_kernel() => descriptor.map(Entrance::Kernel),
            Some(descriptor) => Some(Entrance::Launcher(descriptor)),
            None => {
                refusal(function).map_or(Ok(()), Err)?;
                linked.address_of(&function.name).map(Entrance::Shader)
            }
        };
        entrance.ok_or_else(|| "an entry point that has no symbol".into())
    }
}

/// Whether a function's outcome holds only for the single work-item that the reference gave it.
fn minds_its_group(module: &Module) -> bool {
    let minds = |function: &Function| {
        function.grid_indices().next().is_some()
            || function.annotations.promises().any(|it| matches!(it.1, Promise::MostItems(_)))
    };
    module.functions.values().any(minds)
        || module.globals.keys().any(|it| module.is_local_memory(it))
}

/// Trials that run together, and the lanes that they fill. A kernel's has one set of buffers.
#[derive(Clone, Copy)]
struct Wave<'a> {
    members: &'a [Member],
    lanes: usize,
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

impl Member {
    fn alone(trial: usize) -> Member {
        Member { trial, shared: SmallVec::new() }
    }
}

/// Trials that agree on what lanes share and write none of it, and then those that do write it.
fn groups(are_uniform: &[bool], trials: &[Trial]) -> (Vec<Vec<Member>>, Vec<Member>) {
    let (mut groups, mut indices, mut loners) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (index, trial) in trials.iter().enumerate() {
        let (uniform, shared) = uniform_part(are_uniform, &trial.input);
        let is_own = |object| matches!(object, Object::Buffer(id) if !shared.contains(&id));
        if trial.expected.written.iter().all(|contents| is_own(contents.object)) {
            let group = *indices.entry(uniform).or_insert(groups.len());
            groups.resize_with(indices.len(), Vec::new);
            groups[group].push(Member { trial: index, shared });
        } else {
            loners.push(Member::alone(index));
        }
    }
    (groups, loners)
}

/// The `inreg` arguments with the buffers behind them numbered afresh, and those buffers' old names.
fn uniform_part(are_uniform: &[bool], input: &Input) -> (Input, SmallVec<[BufferId; 4]>) {
    let renumber = |pointer: BufferPointer, reached: &mut SmallVec<[BufferId; 4]>| {
        let index = reached.iter().position(|&id| id == pointer.buffer).unwrap_or_else(|| {
            reached.push(pointer.buffer);
            reached.len() - 1
        });
        BufferPointer { buffer: BufferId::new(index), ..pointer }
    };
    let (mut part, mut reached) = (Input::default(), SmallVec::new());
    for (_, argument) in are_uniform.iter().zip(&input.arguments).filter(|it| *it.0) {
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
    apertures: SecondaryMap<BufferId, Option<Aperture>>,
    /// Where its own buffers end.
    end: usize,
}

impl Lane {
    /// Makes its input the placement's present one, or takes it back.
    fn exchange(&mut self, placement: &mut Placement) {
        placement.exchange(&mut self.buffers);
        std::mem::swap(&mut placement.apertures, &mut self.apertures);
    }
}

/// The arguments that all lanes share, and those of each lane in turn. A kernel has its segment.
#[derive(Default)]
struct Passed {
    uniform: Vec<phizz_emulators::Argument>,
    divergent: Vec<phizz_emulators::Argument>,
    segment: Vec<u8>,
}

struct WaveOracle<'a> {
    case: &'a Case,
    entrance: Entrance,
    /// For each parameter.
    are_uniform: Vec<bool>,
    executor: &'a mut WaveExecutor,
    placement: Placement<'a>,
}

impl WaveOracle<'_> {
    /// The first of the trials that are `wrong` which no other estimate puts right.
    fn always_wrong(&mut self, wave: Wave, mut wrong: Vec<Wrong>) -> Option<(usize, Failure)> {
        let is_among =
            |wrong: &[Wrong], trial| wrong.iter().any(|it| it.trial == trial || it.lane.is_none());
        let mut trials = Vec::from_iter(wave.members.iter().map(|member| member.trial));
        trials.retain(|&trial| is_among(&wrong, trial));
        let others = if self.executor.has_met_estimate() { &OTHER_ESTIMATES[..] } else { &[] };
        for &estimate in others {
            let again = self.run(wave, estimate).ok()?;
            trials.retain(|&trial| is_among(&again, trial));
        }
        let stays =
            |it: &Wrong| trials.contains(&it.trial) || it.lane.is_none() && !trials.is_empty();
        let Wrong { trial, lane, failure } = wrong.swap_remove(wrong.iter().position(stays)?);
        let place = match (self.entrance, lane) {
            (Entrance::Kernel(_), _) => "in the work-group of this input".into(),
            (_, None) => "in the wave of this input".into(),
            (_, Some(lane)) => format!("in lane {lane}"),
        };
        Some((trial, Failure { detail: format!("{place}: {}", failure.detail), ..failure }))
    }

    /// What is wrong in one run of a wave, in the order of its lanes, or the cause of a skip.
    fn run(&mut self, wave: Wave, estimate: Estimate) -> Result<Vec<Wrong>, Skip> {
        let blame = |problem, trial, lane| match problem {
            Problem::Failure(failure) => Ok(Wrong { trial, lane, failure }),
            Problem::Skip(cause) => Err(cause),
        };
        let (case, first) = (self.case, wave.members[0].trial);
        let signature = &case.module.functions[case.entry].signature;
        let seed = seed_of(&case.trials[first].input.arguments).wrapping_add(first as u64);
        let (mut lanes, Passed { uniform, divergent, segment }) =
            self.place(wave, seed).map_err(|problem| Skip::Unsupported(problem.to_string()))?;
        let steps = wave.members.iter().map(|member| case.trials[member.trial].expected.steps);
        let (fuel, buffers) =
            (FUEL_PER_WAVE + FUEL_PER_STEP * steps.sum::<u64>(), self.placement.buffers());
        let group = match self.entrance {
            Entrance::Kernel(_) => case.trials[first].input.group,
            _ => WorkGroup { size: [wave.lanes as u32, 1, 1], ..WorkGroup::default() },
        };
        let ended = match self.entrance {
            Entrance::Shader(entry) => {
                let (results, uniform, divergent) =
                    (Region::Buffers.base(), &uniform[..], &divergent[..]);
                self.executor.launch(&Launch {
                    entry,
                    results,
                    uniform,
                    divergent,
                    buffers,
                    fuel,
                    seed,
                    estimate,
                })
            }
            Entrance::Launcher(descriptor) | Entrance::Kernel(descriptor) => {
                let (arguments, WorkGroup { size, position }) = (&segment[..], group);
                self.executor.dispatch(&Dispatch {
                    descriptor,
                    arguments,
                    size,
                    position,
                    buffers,
                    fuel,
                    seed,
                    estimate,
                })
            }
        };
        let mut returned = match ended {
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
            lane.exchange(&mut self.placement);
            let checked = (self.placement.check_result(actual, expected, &result, 0))
                .and_then(|()| self.placement.check_written(expected, &mut returned));
            lane.exchange(&mut self.placement);
            if let Err(problem) = checked {
                wrong.push(blame(problem, lane.trial, Some(index))?);
            }
        }
        let (initial, results) = (self.placement.buffers(), ..SLOT_BYTES * lanes.len());
        returned.buffers[results].copy_from_slice(&initial[results]);
        if !wrong.is_empty() || returned.buffers == initial && returned.globals.is_empty() {
            return Ok(wrong);
        }
        let intact =
            initial.iter().zip(&*returned.buffers).take_while(|(was, now)| was == now).count();
        let index = lanes.iter().position(|lane| intact < lane.end).unwrap_or(0);
        lanes[index].exchange(&mut self.placement);
        let stray = self.placement.check_untouched(&returned).err();
        stray.into_iter().map(|problem| blame(problem, lanes[index].trial, Some(index))).collect()
    }

    /// Lays out the results, or a launcher's table, and then each lane's buffers.
    fn place(&mut self, wave: Wave, seed: u64) -> Result<(Vec<Lane>, Passed), Problem> {
        let (module, Wave { members, lanes: count }) = (&self.case.module, wave);
        let (function, mut junk) = (&module.functions[self.case.entry], Junk::new(!seed));
        let (mut lanes, mut shared) = (Vec::with_capacity(count), Vec::new());
        let mut passed = Passed::default();
        let rows = self.are_uniform.iter().filter(|&&is_uniform| !is_uniform).count();
        let is_launched = matches!(self.entrance, Entrance::Launcher(_));
        self.placement.start(
            if is_launched { ROW_BYTES * (1 + rows) } else { SLOT_BYTES * count },
            &mut junk,
        );
        for member in
            arrange(members.len(), count, &mut junk).into_iter().map(|index| &members[index])
        {
            let input = &self.case.trials[member.trial].input;
            let placed =
                |id| shared.get(member.shared.iter().position(|&other| other == id)?).copied();
            self.placement.apertures = self.apertures(input);
            self.placement.add_buffers(input, &mut junk, placed)?;
            let parameters = function.signature.parameters.iter().zip(&self.are_uniform);
            match self.entrance {
                Entrance::Kernel(_) => {
                    passed.segment =
                        kernel::segment(function, &input.arguments, &self.placement, &mut junk)
                }
                _ => {
                    for ((parameter, is_uniform), argument) in parameters.zip(&input.arguments) {
                        let (bits, width) =
                            (self.placement.bits_of(argument), module.types.bits(parameter.ty));
                        let argument = phizz_emulators::Argument { bits, width };
                        match is_uniform {
                            false => passed.divergent.push(argument),
                            true => passed.uniform.extend(lanes.is_empty().then_some(argument)),
                        }
                    }
                }
            }
            let (buffers, apertures) = Default::default();
            let mut lane = Lane {
                trial: member.trial,
                buffers,
                apertures,
                end: self.placement.buffers().len(),
            };
            lane.exchange(&mut self.placement);
            if lanes.is_empty() {
                shared.extend(member.shared.iter().map(|&id| lane.buffers[id]));
            }
            lanes.push(lane);
        }
        if is_launched {
            let mut slot =
                |it: &phizz_emulators::Argument| junk.above(it.bits, it.width).to_le_bytes();
            for (index, argument) in passed.divergent.iter().enumerate() {
                let start = ROW_BYTES * (1 + index % rows) + SLOT_BYTES * (index / rows);
                self.placement
                    .free_bytes(start..start + SLOT_BYTES)
                    .copy_from_slice(&slot(argument));
            }
            passed.segment.extend(Region::Buffers.base().to_le_bytes());
            passed.segment.extend(passed.uniform.iter().flat_map(slot));
        }
        Ok((lanes, passed))
    }

    fn apertures(&self, input: &Input) -> SecondaryMap<BufferId, Option<Aperture>> {
        let (module, mut apertures) = (&self.case.module, SecondaryMap::new());
        if let Entrance::Shader(_) = self.entrance {
            return apertures;
        }
        let homes = input.homes(&module.functions[self.case.entry].signature, &module.types);
        for (buffer, &home) in homes.iter().flat_map(SecondaryMap::iter) {
            apertures[buffer] = match home {
                AddressSpace::LOCAL => Some(Aperture::Local),
                AddressSpace::PRIVATE => Some(Aperture::Private),
                _ => None,
            };
        }
        apertures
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
