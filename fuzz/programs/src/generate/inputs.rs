//! Arguments for the entry function.

use phizz_ir::input::{Argument, Buffer, BufferId, BufferPointer, Input};
use phizz_ir::{Signature, Type, Types, mask, sign_extend};

use super::calls::Role;
use super::choices::Choices;
use super::constants::{self, Constants};
use super::places::{Facts, PORTABLE_BYTES, Span};

/// The values that an integer parameter takes. Narrow ranges let flags hold and guards go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    Any,
    /// Below 8.
    Small,
    /// Signed, in under half the width.
    Half,
    NonNegative,
}

/// The values at which signed and unsigned arithmetic turn over.
#[derive(Clone, Copy)]
enum Extreme {
    Lowest,
    MinusOne,
    Zero,
    One,
    Highest,
}

impl Extreme {
    /// Two different ones. The first two are the commonest, as only they overflow a division.
    fn pair(choices: &mut Choices) -> [Extreme; 2] {
        use Extreme::*;
        const ALL: [Extreme; 5] = [Lowest, MinusOne, Zero, One, Highest];
        let (first, distance) =
            if choices.percent(30) { (0, 1) } else { (choices.index(5), 1 + choices.index(4)) };
        [ALL[first], ALL[(first + distance) % 5]]
    }
}

impl Range {
    pub fn draw(choices: &mut Choices) -> Range {
        use Range::*;
        choices.pick(&[Any, Any, Any, Any, Any, Any, Small, Half, Half, NonNegative])
    }

    fn restrict(self, bits: u128, width: u32) -> u128 {
        mask(width)
            & match self {
                Range::Any => bits,
                Range::Small => (bits ^ (bits >> 5)) & 7,
                Range::Half => sign_extend(bits, (width / 2).max(3) - 1) as u128,
                Range::NonNegative => bits & (mask(width) >> 1 | 1),
            }
    }

    fn extreme(self, extreme: Extreme, width: u32) -> u128 {
        let used = if self == Range::Half { ((width / 2).max(3) - 1).min(width) } else { width };
        let bits = match (extreme, self) {
            (Extreme::Zero, _) | (Extreme::Lowest, Range::Small | Range::NonNegative) => 0,
            (Extreme::One, _) => 1,
            (Extreme::MinusOne | Extreme::Highest, Range::Small) => 7,
            (Extreme::MinusOne, _) => u128::MAX,
            (Extreme::Lowest, _) => 1 << (used - 1),
            (Extreme::Highest, _) => mask(used) >> 1,
        };
        self.restrict(bits, width)
    }

    /// A typical value.
    pub fn sample(self, choices: &mut Choices, width: u32) -> u128 {
        self.restrict(constants::uniform(choices, width), width)
    }
}

pub struct Inputs<'a> {
    pub choices: Choices<'static>,
    pub types: &'a Types,
    pub signature: &'a Signature,
    pub roles: &'a [Role],
    pub constants: &'a Constants,
}

impl Inputs<'_> {
    /// Arguments for the `inreg` parameters alone.
    pub fn uniform(&mut self) -> Input {
        let has_any = self.signature.parameters.iter().any(|parameter| parameter.attributes.inreg);
        if has_any { self.draw(None) } else { Input::default() }
    }

    /// An input that has those arguments. No other pointer leads to their buffers.
    pub fn next(&mut self, uniform: &Input) -> Input {
        self.draw(Some(uniform))
    }

    fn draw(&mut self, uniform: Option<&Input>) -> Input {
        let buffers = uniform.map(|uniform| uniform.buffers.clone()).unwrap_or_default();
        let mut input = Input { arguments: Vec::with_capacity(self.roles.len()), buffers };
        let mut given = uniform.iter().flat_map(|uniform| &uniform.arguments).cloned();
        // Some inputs are all boundaries, and some have none.
        let boundaries = self.choices.pick(&[0, 30, 60, 100]);
        // In some, every integer is one of two extremes, which chance would seldom bring together.
        let extremes = (boundaries == 100 && self.choices.percent(50))
            .then(|| Extreme::pair(&mut self.choices));
        let (mut last_integer, mut last_buffer) = (None, None);
        for (parameter, role) in self.signature.parameters.iter().zip(self.roles) {
            if parameter.attributes.inreg == uniform.is_some() {
                input.arguments.extend(given.next());
                continue;
            }
            let argument = match *role {
                Role::Pointer(Facts { ty: Some(ty), .. }) => {
                    Argument::Pointer(self.typed(&mut input, ty, &mut last_buffer))
                }
                Role::Pointer(facts) => {
                    Argument::Pointer(self.plain(&mut input, facts, &mut last_buffer))
                }
                Role::Integer(range) if let Some(pair) = extremes => {
                    Argument::Scalar(range.extreme(self.choices.pick(&pair), parameter.ty.bits()))
                }
                Role::Integer(range) => {
                    let bits = self.integer(parameter.ty.bits(), boundaries, last_integer);
                    Argument::Scalar(
                        *last_integer.insert(range.restrict(bits, parameter.ty.bits())),
                    )
                }
                Role::Aggregate | Role::Depth => unreachable!("only internal functions take these"),
            };
            input.arguments.push(argument);
        }
        input
    }

    fn integer(&mut self, width: u32, boundaries: u32, previous: Option<u128>) -> u128 {
        let choices = &mut self.choices;
        match (choices.percent(boundaries), choices.below(10), previous) {
            (true, 0 | 1, Some(previous)) => constants::relative(choices, previous, width),
            (true, 2 | 3, _) => self.constants.related(choices, width),
            (true, 4 | 5, _) => {
                choices.pick(&[0, 0, 1, u128::MAX, 1 << (width - 1), mask(width) >> 1])
            }
            (true, ..) => constants::notable(choices, width),
            (false, 0, _) => constants::uniform(choices, width) >> choices.below(width),
            (false, ..) => constants::uniform(choices, width),
        }
    }

    fn extend(&mut self, buffer: &mut Buffer, size: usize) {
        let size = size.max(buffer.bytes.len());
        buffer.bytes.reserve(size + 8 - buffer.bytes.len());
        while buffer.bytes.len() < size {
            let word = self.integer(64, 25, None) as u64;
            buffer.bytes.extend(word.to_le_bytes());
        }
        buffer.bytes.truncate(size);
    }

    /// A pointer into a buffer that is no larger than needed, or into the last one.
    fn plain(
        &mut self,
        input: &mut Input,
        facts: Facts,
        last: &mut Option<BufferId>,
    ) -> BufferPointer {
        let shared = last.filter(|_| self.choices.percent(30));
        let buffer = *last.insert(shared.unwrap_or_else(|| input.buffers.push(Buffer::default())));
        let offset = facts.before.next_multiple_of(facts.alignment)
            + facts.alignment % 16 * self.choices.below(2);
        self.extend(&mut input.buffers[buffer], (offset + facts.after) as usize);
        BufferPointer { buffer, offset: offset.into() }
    }

    fn typed(&mut self, input: &mut Input, ty: Type, last: &mut Option<BufferId>) -> BufferPointer {
        let mut buffer = Buffer::default();
        self.extend(&mut buffer, self.types.size(ty) as usize);
        for (_, offset) in self.types.leaves(ty).into_iter().filter(|&(ty, _)| ty == Type::Ptr) {
            buffer.bytes[offset as usize..][..8].fill(0);
            buffer.pointers.push((
                offset,
                self.plain(input, Facts::plain(PORTABLE_BYTES, 1, Span::Run), last),
            ));
        }
        BufferPointer { buffer: input.buffers.push(buffer), offset: 0 }
    }
}
