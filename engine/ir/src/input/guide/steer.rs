//! Changes a seed so that one decision goes another way.
//!
//! An operand most often is a number or a pointer of the input itself, which is then replaced.
//! Otherwise each number that moves the operands is solved for as if they were linear in it, and
//! then has its bits flipped for as long as that brings them closer.

use super::goal::{Aim, Goal};
use super::{Guide, Seed};
use crate::input::spot::Spot;
use crate::input::{BufferPointer, Input};
use crate::reference::{Comparand, Site};
use crate::{Op, Type, mask};

/// The spots that are tried for holding an operand, among the reads and again among the arguments.
const MOST_HOLDERS: usize = 3;
/// The numbers that are tried for moving the operands, and those of them that are followed up.
const MOST_PROBES: usize = 12;
const MOST_LEVERS: usize = 2;
/// How far an operand is put from the other. Pointers step by elements of any common size.
const NUMBER_DISTANCES: [i64; 3] = [0, 1, -1];
const POINTER_DISTANCES: [i64; 6] = [0, 48, 8, 1, -8, -1];

/// One goal, with what its instruction says.
#[derive(Clone, Copy)]
struct Course<'c> {
    goal: &'c Goal,
    op: Op,
    ty: Type,
    width: u32,
}

/// The left operand less the right one, or else that the goal is met.
enum Gap {
    Closed,
    Open(u128),
    /// The decision was not reached, or its operands have no distance.
    Unknown,
}

impl Course<'_> {
    /// Whether the operand at `position` would meet the goal with this value.
    fn accepts(&self, position: usize, own: u128, other: u128) -> bool {
        let operands = if position == 0 { [own, other] } else { [other, own] };
        self.goal.is_met_on(self.op, operands, self.width)
    }
}

fn distance([left, right]: [Comparand; 2], width: u32) -> Option<(u128, u128)> {
    let (left, right) = match (left, right) {
        (Comparand::Number(left), Comparand::Number(right)) => (left, right),
        (Comparand::Pointer(left), Comparand::Pointer(right)) if left.buffer == right.buffer => {
            (left.offset.into(), right.offset.into())
        }
        _ => return None,
    };
    Some((left.wrapping_sub(right) & mask(width), right))
}

/// An `x` for which `slope * x` is `wanted` in this many bits, or else comes close to it.
fn solve(slope: u128, wanted: u128, width: u32) -> Option<u128> {
    let twos = slope.trailing_zeros();
    let odd = slope.checked_shr(twos)?;
    if wanted.trailing_zeros() < twos {
        let [slope, wanted] = [slope, wanted].map(|bits| crate::sign_extend(bits, width));
        return Some(wanted.checked_div(slope)? as u128);
    }
    // Each round of Newton's method doubles the bits that are right.
    let step = |it: u128, _| it.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(it)));
    let solution = (wanted >> twos).wrapping_mul((0..6).fold(odd, step));
    Some(crate::sign_extend(solution & mask(width - twos), width - twos) as u128)
}

impl Guide<'_, '_> {
    /// An input that meets the goal, whether or not it has an outcome. Unless it `is_thorough`, it
    /// only replaces an operand.
    pub(super) fn steer(&mut self, seed: &Seed, goal: &Goal, is_thorough: bool) -> Option<Input> {
        if goal.is_met_in(&seed.trace) {
            return Some(seed.input.clone());
        }
        let (module, Site { function, instruction }) =
            (self.interpreter.module(), goal.decision.site);
        let (function, operands) = (&module.functions[function], goal.operands_in(&seed.trace)?);
        let node = &function[instruction];
        let ty = Some(function[node.operands[0]].ty.lane()).filter(|ty| !ty.is_wide())?;
        let course = Course { goal, op: node.op, ty, width: module.types.bits(ty) };
        let reads = &seed.trace.reads[..goal.decision.reads];
        let spots = self.drawer.spots(&seed.input, reads, course.width);
        let is_variable = |&position: &usize| match goal.aim {
            Aim::Case(..) => position == 0,
            Aim::Side(..) => function.uniform_bits(node.operands[position]).is_none(),
        };
        for position in (0..2).filter(is_variable) {
            for input in self.replacements(&seed.input, &spots, course, (operands, position)) {
                if self.work > 0 && matches!(self.gap(&input, course), Gap::Closed) {
                    return Some(input);
                }
            }
        }
        let (gap, right) = distance(operands, course.width).filter(|_| is_thorough)?;
        let left = right.wrapping_add(gap);
        let suits = |&wanted: &u128| {
            course.accepts(0, right.wrapping_add(wanted), right)
                || is_variable(&1) && course.accepts(1, left.wrapping_sub(wanted), left)
        };
        let wanted = NUMBER_DISTANCES.map(|it| it as u128).into_iter().find(suits)?;
        self.approach(seed.input.clone(), &spots, course, [gap, wanted])
    }

    fn gap(&mut self, input: &Input, course: Course) -> Gap {
        if self.work == 0 {
            return Gap::Unknown;
        }
        let _ = self.run(input);
        match course.goal.operands_in(&self.trace).and_then(|it| distance(it, course.width)) {
            _ if course.goal.is_met_in(&self.trace) => Gap::Closed,
            Some((gap, _)) => Gap::Open(gap),
            None => Gap::Unknown,
        }
    }

    /// Inputs in which what holds one operand has a value close to the other.
    fn replacements(
        &mut self,
        input: &Input,
        spots: &[Spot],
        course: Course,
        (operands, position): ([Comparand; 2], usize),
    ) -> Vec<Input> {
        let (own, other) = (operands[position], operands[1 - position]);
        let low = |spot: &Spot| mask(spot.width.min(course.width));
        let holds = |spot: &&Spot| match (spot.value, own) {
            (Comparand::Number(bits), Comparand::Number(own)) => (bits ^ own) & low(spot) == 0,
            (value, _) => value == own,
        };
        let holders = [false, true].into_iter().flat_map(|is_argument| {
            let holders = spots.iter().filter(holds);
            holders.filter(move |spot| spot.is_argument() == is_argument).take(MOST_HOLDERS)
        });
        let (values, mut inputs) = (self.values_near(input, other, course, position), Vec::new());
        for spot in holders {
            for &value in &values {
                inputs.push(match (value, spot.number()) {
                    (Comparand::Number(1..), _)
                        if other == Comparand::Number(0) && course.ty.is_pointer() =>
                    {
                        self.drawer.with_new_pointer(input, spot)
                    }
                    (Comparand::Number(bits), Some(old)) => {
                        let bits = old & !low(spot) | bits & low(spot);
                        self.drawer.with(input, spot, Comparand::Number(bits))
                    }
                    _ => self.drawer.with(input, spot, value),
                });
            }
        }
        inputs
    }

    /// Those that meet the goal, as the operand at `position`.
    fn values_near(
        &self,
        input: &Input,
        other: Comparand,
        course: Course,
        position: usize,
    ) -> Vec<Comparand> {
        match other {
            Comparand::Number(bits) => {
                let near = NUMBER_DISTANCES.map(|it| bits.wrapping_add_signed(it.into()));
                // A NaN, and the other sign.
                let floats =
                    [u128::MAX >> 1 >> (128 - course.width), bits ^ 1 << (course.width - 1)];
                let all =
                    near.into_iter().chain(floats.into_iter().filter(|_| course.ty.is_float()));
                let all = all.filter(|&own| course.accepts(position, own, bits));
                all.map(Comparand::Number).collect()
            }
            Comparand::Pointer(BufferPointer { buffer, offset }) => {
                let length = input.buffers[buffer].bytes.len() as u64;
                let near = POINTER_DISTANCES.iter().filter_map(|&it| offset.checked_add_signed(it));
                let near = near.filter(|&own| own <= length && self.drawer.may_share_buffers());
                let near = near.filter(|&own| course.accepts(position, own.into(), offset.into()));
                near.map(|offset| Comparand::Pointer(BufferPointer { buffer, offset })).collect()
            }
            Comparand::Other => Vec::new(),
        }
    }

    /// Moves the operands from one gap to another.
    fn approach(
        &mut self,
        mut input: Input,
        spots: &[Spot],
        course: Course,
        [mut gap, wanted]: [u128; 2],
    ) -> Option<Input> {
        let (width, mut levers) = (course.width, 0);
        let lack = |gap: u128| wanted.wrapping_sub(gap) & mask(width);
        let numbers = |is_argument| {
            let numbers = spots.iter().filter(move |spot| spot.is_argument() == is_argument);
            numbers.filter_map(|spot| Some((spot, spot.number()?))).take(MOST_PROBES / 2)
        };
        for (spot, mut bits) in numbers(false).chain(numbers(true)) {
            let measure = |guide: &mut Self, bits: u128| {
                let changed = guide.drawer.with(&input, spot, Comparand::Number(bits));
                match guide.gap(&changed, course) {
                    Gap::Closed => Err(changed),
                    Gap::Open(gap) => Ok(Some(gap)),
                    Gap::Unknown => Ok(None),
                }
            };
            let mut climb = || {
                let next = measure(self, bits.wrapping_add(1))?;
                let slope = next.map_or(0, |next| next.wrapping_sub(gap) & mask(width));
                if slope == 0 && measure(self, !bits)? == Some(gap) {
                    return Ok(());
                } else if let Some(step) = solve(slope, lack(gap), width) {
                    measure(self, bits.wrapping_add(step))?;
                }
                levers += 1;
                // By size from the top, and then by the bits that agree from the bottom.
                let size = |gap| lack(gap).min(lack(gap).wrapping_neg() & mask(width));
                let agreement = |gap| (128 - lack(gap).trailing_zeros()).into();
                let passes: [(&dyn Fn(u128) -> u128, bool); 2] =
                    [(&size, true), (&agreement, false)];
                for (remoteness, is_downwards) in passes {
                    for index in 0..spot.width {
                        let bit = if is_downwards { spot.width - 1 - index } else { index };
                        let flipped = measure(self, bits ^ 1 << bit)?;
                        if let Some(nearer) = flipped.filter(|&it| remoteness(it) < remoteness(gap))
                        {
                            (bits, gap) = (bits ^ 1 << bit, nearer);
                        }
                    }
                }
                Ok(())
            };
            if let Err(found) = climb() {
                return Some(found);
            } else if levers == MOST_LEVERS || self.work == 0 {
                break;
            }
            self.drawer.put(&mut input, spot, Comparand::Number(bits));
        }
        None
    }
}
