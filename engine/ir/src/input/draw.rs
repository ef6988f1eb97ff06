//! Draws arguments, and the bytes behind them.
//!
//! Each input has a style of its own, so that some are all boundaries and some have none. What is
//! drawn depends only on the seed.

use super::choices::Choices;
use super::numbers::{self, Interval};
use super::{
    Argument, BUFFER_ALIGNMENT, Buffer, BufferId, BufferPointer, Focus, Input, Quota, Sample,
};
use crate::annotation::{Promise, Slot};
use crate::{Function, FunctionId, Module, Op, Parameter, Type, Types, sign_extend};

/// What a parameter may be given.
#[derive(Clone, Copy, Debug)]
pub enum Domain {
    /// Any value of its type. How much memory a pointer needs is guessed, and then repaired.
    Any,
    /// An integer, or lanes, within an interval.
    Integers(Interval),
    /// A pointer with this many bytes before it and from it on, and few more.
    Memory { before: u32, after: u32, alignment: u32 },
    /// A pointer to a value of this type, each of whose pointers leads to this many bytes.
    Object { ty: Type, pointee_bytes: u32 },
}

/// What the bytes of a buffer look like.
#[derive(Clone, Copy, Default)]
enum Pattern {
    #[default]
    Noise,
    /// Integers of this many bytes, drawn as arguments are.
    Integers(usize),
    /// Small ones, as in a struct of lengths and indices.
    Counts(usize),
    /// Zero-terminated strings.
    Text,
}

/// How one input is drawn. Chances are in percent.
#[derive(Clone, Copy, Default)]
struct Style {
    /// The chance that an integer is small, and else that it is a boundary or a relative.
    small: u32,
    notable: u32,
    /// The chance that a pointer leads into an earlier buffer.
    aliasing: u32,
    pattern: Pattern,
    /// Makes each integer argument one of two extremes, which chance would seldom bring together.
    extremes: Option<[usize; 2]>,
    /// A trip count, and the chance that an integer argument is that.
    count: Option<(u128, u32)>,
}

/// The first two chances of a style. Small numbers serve to keep a function of unknown needs defined.
const CHANCES: [(u32, u32); 4] = [(0, 0), (0, 30), (0, 60), (0, 100)];
const CAUTIOUS_CHANCES: [(u32, u32); 6] =
    [(20, 100), (20, 100), (50, 70), (50, 100), (100, 0), (100, 0)];

pub struct Drawer<'a> {
    pub(super) types: &'a Types,
    pub(super) parameters: &'a [Parameter],
    domains: Vec<Domain>,
    /// Whether the function may be undefined on values from those domains.
    pub(super) is_guessing: bool,
    constants: Vec<u128>,
    pub(super) choices: Choices<'static>,
    style: Style,
    /// The integer arguments of the present input.
    drawn: Vec<u128>,
    /// Its last buffer for [`Domain::Memory`].
    shareable: Option<BufferId>,
}

impl<'a> Drawer<'a> {
    /// For a function that is defined on these domains, one for each parameter.
    pub fn new(
        module: &'a Module,
        function: FunctionId,
        domains: Vec<Domain>,
        constants: &[u128],
        seed: u64,
    ) -> Drawer<'a> {
        Drawer {
            types: &module.types,
            parameters: &module.functions[function].signature.parameters,
            domains,
            is_guessing: false,
            constants: if constants.is_empty() { vec![0] } else { constants.into() },
            choices: Choices::new(&[], seed),
            style: Style::default(),
            drawn: Vec::new(),
            shareable: None,
        }
    }

    /// For a function of which only its `range` attributes are known. It favours the constants of
    /// the `related` functions.
    pub fn guessing(
        module: &'a Module,
        id: FunctionId,
        related: impl IntoIterator<Item = FunctionId>,
        seed: u64,
    ) -> Drawer<'a> {
        let function = &module.functions[id];
        let mut domains = vec![Domain::Any; function.signature.parameters.len()];
        for promise in function.annotations.promises() {
            if let (Slot::Parameter(index), Promise::Range { ranges, .. }) = promise {
                let (low, high) = (ranges[0].0, ranges[0].1.wrapping_sub(1));
                domains[index as usize] = Domain::Integers(Interval { low, high });
            }
        }
        let mut constants = Vec::from_iter(
            related.into_iter().flat_map(|it| constants(&module.functions[it], &module.types)),
        );
        constants.sort_unstable();
        constants.dedup();
        Drawer { is_guessing: true, ..Drawer::new(module, id, domains, &constants, seed) }
    }

    /// How many inputs the parameters allow, if that is few.
    pub(super) fn possible_inputs(&self) -> usize {
        let bits = |ty: Type| if ty.is_scalable() { 128 } else { self.types.fixed_bits(ty) };
        let leaves = self.parameters.iter().flat_map(|parameter| self.types.leaves(parameter.ty));
        1 << leaves.take(16).map(|(leaf, _)| bits(leaf)).sum::<u32>().min(16)
    }

    /// A fresh input, or now and then a small change to one that is known to be defined.
    pub(super) fn next(&mut self, quota: &Quota, attempt: u32, sample: &Sample) -> Input {
        self.restyle();
        let (Sample { trials, open_trials, .. }, count) = (sample, 1u64 << (attempt / 4).min(63));
        let mut companion = trials.last().or(open_trials.last()).map(|trial| &trial.input);
        match quota.focus {
            Focus::OneWave => {}
            Focus::TripCounts if count <= quota.steps / 16 => {
                let (excess, chance) = [(0, 100), (2, 100), (1, 50), (2, 50)][attempt as usize % 4];
                let count = Some((u128::from(count + excess), chance));
                self.style = Style { small: 100, extremes: None, count, ..self.style };
                companion = None;
            }
            _ if !trials.is_empty() && self.choices.percent(25) => {
                let mut input = trials[self.choices.index(trials.len())].input.clone();
                self.vary(&mut input);
                return input;
            }
            _ if self.parameters.iter().all(|it| it.attributes.inreg) => companion = None,
            _ => companion = companion.filter(|_| self.choices.percent(90)),
        }
        self.fresh(companion)
    }

    /// Changes one argument, or a few bytes behind it.
    pub fn vary(&mut self, input: &mut Input) {
        self.restyle();
        self.style.aliasing = 0;
        let index = self.choices.index(self.parameters.len());
        let Some(&Parameter { ty, .. }) = self.parameters.get(index) else { return };
        match input.arguments[index] {
            Argument::Pointer(BufferPointer { buffer, offset }) => {
                let bytes = &mut input.buffers[buffer].bytes;
                let starts =
                    [offset as usize + self.choices.index(16), self.choices.index(bytes.len())];
                let start = self.choices.pick(&starts).min(bytes.len());
                let end = (start + 1 + self.choices.index(8)).min(bytes.len());
                bytes[start..end].copy_from_slice(&self.bytes(end - start));
            }
            Argument::Scalar(bits) if ty.is_int() && self.choices.percent(50) => {
                let bits = numbers::relative(&mut self.choices, bits, ty.bits());
                input.arguments[index] =
                    Argument::Scalar(self.interval(index).restrict(bits, ty.bits()));
            }
            _ => input.arguments[index] = self.argument(ty, self.domains[index], input),
        }
    }

    /// The values of a parameter that is an integer, or a vector of them.
    pub(super) fn interval(&self, index: usize) -> Interval {
        self.domains[index].interval(self.parameters[index].ty.lane().bits())
    }

    fn restyle(&mut self) {
        let choices = &mut self.choices;
        let is_cautious = self.is_guessing && choices.percent(60);
        let (small, notable) = choices.pick(if is_cautious { &CAUTIOUS_CHANCES } else { &CHANCES });
        let extremes = (small == 0 && notable == 100 && choices.percent(50)).then(|| {
            let (first, distance) = (choices.index(5), 1 + choices.index(4));
            if choices.percent(30) { [0, 1] } else { [first, (first + distance) % 5] }
        });
        let aliasing = choices.pick(&[0, 0, 30, 100]);
        self.style =
            Style { small, notable, aliasing, pattern: self.pattern(), extremes, count: None };
        self.drawn.clear();
    }

    fn pattern(&mut self) -> Pattern {
        let size = self.choices.pick(&[1, 2, 4, 4, 8]);
        match self.choices.below(if self.is_guessing { 4 } else { 2 }) {
            0 => Pattern::Noise,
            1 => Pattern::Integers(size),
            2 => Pattern::Counts(self.choices.pick(&[4, 8])),
            _ => Pattern::Text,
        }
    }

    /// It shares a GPU wave with `companion`, by having the same `inreg` arguments. Those come first,
    /// so that their buffers have the same handles too.
    fn fresh(&mut self, companion: Option<&Input>) -> Input {
        let mut input =
            Input { arguments: vec![Argument::Poison; self.parameters.len()], ..Input::default() };
        for inreg in [true, false] {
            self.shareable = None;
            for (index, parameter) in self.parameters.iter().enumerate() {
                input.arguments[index] = match companion {
                    _ if parameter.attributes.inreg != inreg => continue,
                    Some(companion) if inreg => {
                        input.buffers.clone_from(&companion.buffers);
                        companion.arguments[index].clone()
                    }
                    _ => self.argument(parameter.ty, self.domains[index], &mut input),
                };
            }
            if inreg && !input.buffers.is_empty() {
                input.drop_unused_buffers();
            }
        }
        input
    }

    fn argument(&mut self, ty: Type, domain: Domain, input: &mut Input) -> Argument {
        match (ty, domain) {
            (_, Domain::Memory { before, after, alignment }) => {
                Argument::Pointer(self.memory(input, before, after, alignment))
            }
            (_, Domain::Object { ty, pointee_bytes }) => {
                Argument::Pointer(self.object(input, ty, pointee_bytes))
            }
            (Type::Aggregate(_), _) => {
                let members = self.types.members(ty);
                Argument::Members(members.map(|(ty, _)| self.argument(ty, domain, input)).collect())
            }
            (Type::Vector(shape), _) => {
                // Odd periods make every position differ from its neighbours, at any length.
                let period =
                    ty.fixed_lanes().unwrap_or_else(|| self.choices.pick(&[1, 3, 7, 19, 37]));
                let lanes = (0..period).map(|_| self.argument(shape.lane(), domain, input));
                Argument::Members(lanes.collect())
            }
            (Type::Float(_), _) if self.choices.percent(60) => Argument::Scalar(self.float(ty)),
            (Type::Ptr, _) if self.choices.percent(3) => Argument::Scalar(0),
            (Type::Ptr, _) => Argument::Pointer(self.pointer(input)),
            _ => {
                let width = self.types.bits(ty);
                let interval = domain.interval(width);
                let bits = match (self.style.extremes, self.style.count) {
                    (Some(pair), _) => interval.extremes(width)[self.choices.pick(&pair)],
                    (_, Some((count, share))) if self.choices.percent(share) => {
                        interval.restrict(count, width)
                    }
                    _ => self.integer(interval, width),
                };
                self.drawn.push(bits);
                Argument::Scalar(bits)
            }
        }
    }

    fn small(&mut self) -> u128 {
        let most = self.choices.pick(&[3, 8, 16, 40]);
        self.choices.between(0, most).into()
    }

    fn integer(&mut self, interval: Interval, width: u32) -> u128 {
        let Drawer { choices, style, drawn, constants, .. } = self;
        let bits = match (choices.percent(style.notable), choices.below(12)) {
            _ if choices.percent(style.small) => self.small(),
            (true, 0..2) if !drawn.is_empty() => {
                let earlier = choices.pick(drawn);
                numbers::relative(choices, earlier, width)
            }
            (true, 2..5) => {
                let constant = choices.pick(constants);
                if choices.percent(50) {
                    constant
                } else {
                    numbers::relative(choices, constant, width)
                }
            }
            (true, 5..7) => choices.pick(&interval.extremes(width)),
            (true, _) => numbers::notable(choices, width),
            (false, 0) => numbers::uniform(choices, width) >> choices.below(width),
            (false, _) => numbers::uniform(choices, width),
        };
        interval.restrict(bits, width)
    }

    fn float(&mut self, ty: Type) -> u128 {
        let ordinary = self.choices.word() as f64 / u64::MAX as f64 * 200.0 - 100.0;
        let special =
            self.choices.pick(&[0.0, -0.0, 0.5, 1.0, f64::INFINITY, f64::NAN, 1e-40, 1e-310]);
        let value = self.choices.pick(&[ordinary, ordinary, special]);
        if ty == Type::FLOAT { (value as f32).to_bits().into() } else { value.to_bits().into() }
    }

    /// A pointer into a new buffer, or into one of the input's. The lanes of a wave may not write
    /// what an `inreg` argument points to, so it stays out of that.
    pub(super) fn pointer(&mut self, input: &mut Input) -> BufferPointer {
        let buffer = BufferId::from_u32(self.choices.below(input.buffers.len() as u32));
        let is_uniform =
            self.parameters.iter().zip(&input.arguments).any(|(parameter, argument)| {
                parameter.attributes.inreg
                    && matches!(argument, Argument::Pointer(it) if it.buffer == buffer)
            });
        if !input.buffers.is_empty() && !is_uniform && self.choices.percent(self.style.aliasing) {
            let stride = self.choices.pick(&[1, 4, 8, 16, 16]);
            let most = (input.buffers[buffer].bytes.len() as u32 / stride).min(8);
            return BufferPointer {
                buffer,
                offset: (stride * self.choices.between(0, most)).into(),
            };
        }
        if self.choices.percent(30) {
            self.style.pattern = self.pattern();
        }
        // One with little room behind it finds an access that has grown.
        let length = self.choices.pick(&[64, 128, 256]);
        let room =
            if self.choices.percent(15) { self.choices.pick(&[1, 4, 8, 16]) } else { length };
        let buffer = input.buffers.push(Buffer::new(self.bytes(length)));
        BufferPointer { buffer, offset: (length - room) as u64 }
    }

    fn memory(
        &mut self,
        input: &mut Input,
        before: u32,
        after: u32,
        alignment: u32,
    ) -> BufferPointer {
        let shared = self.shareable.filter(|_| self.choices.percent(self.style.aliasing));
        let buffer = shared.unwrap_or_else(|| input.buffers.push(Buffer::default()));
        self.shareable = Some(buffer);
        let offset = before.next_multiple_of(alignment)
            + alignment % BUFFER_ALIGNMENT as u32 * self.choices.below(2);
        let bytes = &mut input.buffers[buffer].bytes;
        bytes.extend(self.bytes(((offset + after) as usize).saturating_sub(bytes.len())));
        BufferPointer { buffer, offset: offset.into() }
    }

    fn object(&mut self, input: &mut Input, ty: Type, pointee_bytes: u32) -> BufferPointer {
        let mut buffer = Buffer::new(self.bytes(self.types.size(ty) as usize));
        for (leaf, offset) in self.types.leaves(ty).into_iter().filter(|it| it.0 == Type::Ptr) {
            buffer.bytes[offset as usize..][..self.types.store_size(leaf) as usize].fill(0);
            buffer.pointers.push((offset, self.memory(input, 0, pointee_bytes, 1)));
        }
        BufferPointer { buffer: input.buffers.push(buffer), offset: 0 }
    }

    pub(super) fn bytes(&mut self, length: usize) -> Vec<u8> {
        let (mut bytes, order) = (Vec::with_capacity(length + 8), self.types.layout().byte_order());
        while bytes.len() < length {
            match self.style.pattern {
                Pattern::Noise => bytes.extend(self.choices.word().to_le_bytes()),
                Pattern::Integers(size) => {
                    let width = 8 * size as u32;
                    bytes.extend(order.bytes(self.integer(Interval::signed(width), width), size))
                }
                Pattern::Counts(size) => bytes.extend(order.bytes(self.small(), size)),
                Pattern::Text => self.push_string(&mut bytes),
            }
        }
        bytes.truncate(length);
        if let (Pattern::Text, Some(last)) = (self.style.pattern, bytes.last_mut()) {
            *last = 0;
        }
        bytes
    }

    fn push_string(&mut self, bytes: &mut Vec<u8>) {
        const ALPHABETS: [&[u8]; 4] =
            [b"ab", b"0123456789", b"etaoin shrdlu ETAOIN,.\n", b"0179afAF-+ x%/=()"];
        let alphabet = self.choices.pick(&ALPHABETS);
        for _ in 0..self.small() {
            // The characters that a function looks for are among its constants.
            let constant = self.choices.pick(&self.constants);
            let is_sought = (1..128).contains(&constant) && self.choices.percent(20);
            bytes.push(if is_sought { constant as u8 } else { self.choices.pick(alphabet) });
        }
        bytes.push(0);
    }
}

impl Domain {
    fn interval(self, width: u32) -> Interval {
        if let Domain::Integers(interval) = self { interval } else { Interval::signed(width) }
    }
}

/// The numbers among a function's operands, sign-extended.
fn constants(function: &Function, types: &Types) -> impl Iterator<Item = u128> {
    let operands = function.all_instructions().flat_map(|value| &function[value].operands);
    operands.flat_map(move |&operand| {
        let ty = function[operand].ty;
        (0..ty.fixed_lanes().unwrap_or(1)).filter_map(move |lane| {
            match function.constant_lane(operand, lane)? {
                Op::Constant(bits) => Some(sign_extend(bits, types.bits(ty.lane())) as u128),
                _ => None,
            }
        })
    })
}
