//! Draws arguments, and the bytes behind them.
//!
//! Each input has a style of its own, so that some are all boundaries and some have none. What is
//! drawn depends only on the seed.

use strum::VariantArray;

use super::choices::Choices;
use super::favourites::{Favourites, constants, distinct, inspects_addresses};
use super::numbers::{self, Interval};
use super::pitfalls::Pitfall;
use super::remedies::HIGH_ALIGNMENT;
use super::{
    Argument, BUFFER_ALIGNMENT, Buffer, BufferId, BufferPointer, Focus, Input, Quota, Sample,
    floats,
};
use crate::annotation::{Promise, Slot};
use crate::float::{Classes, Format};
use crate::grid::GridIndex;
use crate::{Function, FunctionId, Module, Parameter, Type, Types, Wide};

/// What a parameter may be given.
#[derive(Clone, Copy, Debug)]
pub enum Domain {
    /// Any value of its type. How much memory a pointer needs is guessed, and then repaired.
    Any,
    /// An integer, or lanes, within an interval.
    Integers(Interval),
    /// A float, or lanes, in none of these classes.
    Floats(Classes),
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
    Floats(Format),
    /// Zero-terminated strings.
    Text,
}

/// How one input is drawn. Chances are in percent.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    /// The chance that an integer is small, and else that it is a boundary or a relative.
    pub small: u32,
    pub notable: u32,
    /// The chance that a pointer leads into an earlier buffer.
    aliasing: u32,
    pattern: Pattern,
    /// Makes each integer argument one of two extremes, which chance would seldom bring together.
    pub extremes: Option<[usize; 2]>,
    /// A trip count, and the chance that an integer argument is that.
    pub count: Option<(u128, u32)>,
    /// What the floats aim at.
    pub pitfall: Option<Pitfall>,
    /// Whether every byte of a new buffer is zero, so that its lengths are empty and its lists end.
    is_blank: bool,
    /// The chance that a pointer is a plain number, all of whose bits a function may look at.
    plain_addresses: u32,
    is_highly_aligned: bool,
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
    /// No repair brings the buffers of an input to more than this.
    pub(super) most_bytes: u64,
    /// Whether it may call a function outside the module.
    pub(super) calls_outside: bool,
    /// The size of the functions whose constants it favours.
    pub(super) instructions: u64,
    /// Whether those compare addresses, or take them for numbers.
    inspects_addresses: bool,
    pub(super) constants: Vec<u128>,
    pub(super) favourites: Favourites,
    pub(super) choices: Choices<'static>,
    pub(super) style: Style,
    /// The numbers among the arguments of the present input.
    pub(super) drawn: Vec<u128>,
    pub(super) drawn_wide: Vec<Wide>,
    pub(super) drawn_floats: Vec<(Format, u128)>,
    /// Its last buffer for [`Domain::Memory`].
    shareable: Option<BufferId>,
    /// For a kernel, the indices that it may ask for.
    grid_indices: Option<Vec<GridIndex>>,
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
        let favourites = Favourites::of(module.functions.values());
        Drawer::favouring(module, function, domains, (constants, favourites), seed)
    }

    fn favouring(
        module: &'a Module,
        function: FunctionId,
        domains: Vec<Domain>,
        (constants, favourites): (&[u128], Favourites),
        seed: u64,
    ) -> Drawer<'a> {
        Drawer {
            types: &module.types,
            parameters: &module.functions[function].signature.parameters,
            domains,
            is_guessing: false,
            most_bytes: u64::MAX,
            calls_outside: module.has_function_pointers(),
            instructions: 0,
            inspects_addresses: false,
            constants: if constants.is_empty() { vec![0] } else { constants.into() },
            favourites,
            choices: Choices::new(&[], seed),
            style: Style::default(),
            drawn: Vec::new(),
            drawn_wide: Vec::new(),
            drawn_floats: Vec::new(),
            shareable: None,
            grid_indices: module.functions[function].is_kernel().then(|| {
                let asked =
                    Vec::from_iter(module.functions.values().flat_map(Function::grid_indices));
                GridIndex::VARIANTS.iter().copied().filter(|it| asked.contains(it)).collect()
            }),
        }
    }

    /// For a function of which only its `range` and `nofpclass` attributes are known. It favours the
    /// constants of the `related` functions.
    pub fn guessing(
        module: &'a Module,
        id: FunctionId,
        related: impl IntoIterator<Item = FunctionId>,
        seed: u64,
    ) -> Drawer<'a> {
        let function = &module.functions[id];
        let mut domains = vec![Domain::Any; function.signature.parameters.len()];
        for promise in function.annotations.promises() {
            let (Slot::Parameter(index), promise) = promise else { continue };
            domains[index as usize] = match *promise {
                Promise::Range { ref ranges, .. } => Domain::Integers(Interval {
                    low: ranges[0].0.wrapping_to(),
                    high: ranges[0].1.wrapping_to::<u128>().wrapping_sub(1),
                }),
                Promise::NotInClasses(excluded) => Domain::Floats(excluded),
                _ => continue,
            };
        }
        let related = Vec::from_iter(related.into_iter().map(|it| &module.functions[it]));
        let constants =
            distinct(related.iter().flat_map(|it| constants(it, &module.types)).collect());
        let favoured = (&constants[..], Favourites::of(related.iter().copied()));
        Drawer {
            is_guessing: true,
            instructions: related.iter().map(|it| it.all_instructions().count() as u64).sum(),
            inspects_addresses: related.iter().any(|it| inspects_addresses(it)),
            ..Drawer::favouring(module, id, domains, favoured, seed)
        }
    }

    /// How many inputs the parameters allow, if that is few.
    pub(super) fn possible_inputs(&self) -> usize {
        let bits = |ty: Type| if ty.is_scalable() { 128 } else { self.types.fixed_bits(ty) };
        let leaves = self.parameters.iter().flat_map(|parameter| self.types.leaves(parameter.ty));
        let replies = if self.calls_outside { 16 } else { 0 };
        let of_group = self.grid_indices.as_ref().map_or(0, |asked| 2 * asked.len() as u32);
        1 << (leaves.take(16).map(|(leaf, _)| bits(leaf)).sum::<u32>() + of_group)
            .clamp(replies, 16)
    }

    /// A fresh input, or now and then a small change to one that is known to be defined.
    pub(super) fn next(&mut self, quota: &Quota, attempt: u32, sample: &Sample) -> Input {
        self.restyle();
        let (Sample { trials, open_trials, .. }, count) = (sample, 1u64 << (attempt / 4).min(63));
        let mut companion = trials.last().or(open_trials.last()).map(|trial| &trial.input);
        let is_hard = self.is_guessing && sample.stops.len() > 4 * trials.len() + 16;
        match quota.focus {
            Focus::OneWave => {}
            Focus::TripCounts if count <= quota.steps / 16 => {
                let (excess, chance) = [(0, 100), (2, 100), (1, 50), (2, 50)][attempt as usize % 4];
                let count = Some((u128::from(count + excess), chance));
                self.style = Style { small: 100, extremes: None, count, ..self.style };
                companion = None;
            }
            _ if !trials.is_empty() && self.choices.percent(if is_hard { 75 } else { 25 }) => {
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
        if self.vary_replies(input) {
            return;
        }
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
            Argument::Scalar(bits)
                if let (Type::Float(format), Domain::Any) = (ty, self.domains[index])
                    && self.choices.percent(50) =>
            {
                input.arguments[index] = Argument::Scalar(floats::relative(
                    &mut self.choices,
                    format,
                    format.made_valid(bits),
                ));
            }
            Argument::Scalar(bits) if ty.is_int() && !ty.is_wide() && self.choices.percent(50) => {
                let bits = numbers::relative(&mut self.choices, bits, ty.bits());
                input.arguments[index] =
                    Argument::Scalar(self.interval(index).restrict(bits, ty.bits()));
            }
            _ => input.arguments[index] = self.argument(ty, self.domains[index], input),
        }
    }

    /// Draws the arguments at these positions afresh. None shares a buffer.
    pub(super) fn redraw(&mut self, input: &mut Input, positions: impl Iterator<Item = usize>) {
        self.restyle();
        self.style.aliasing = 0;
        for index in positions {
            input.arguments[index] =
                self.argument(self.parameters[index].ty, self.domains[index], input);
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
        let pitfalls = &self.favourites.pitfalls;
        let pitfall = (self.is_guessing && !pitfalls.is_empty() && choices.percent(45))
            .then(|| choices.pick(pitfalls));
        let pattern = self.pattern();
        self.style =
            Style { small, notable, aliasing, pattern, extremes, pitfall, ..Style::default() };
        if self.inspects_addresses {
            self.style.plain_addresses = self.choices.pick(&[0, 0, 0, 50, 100]);
            self.style.is_highly_aligned = self.choices.percent(50);
        }
        self.drawn.clear();
        self.drawn_wide.clear();
        self.drawn_floats.clear();
    }

    /// An input with small arguments, and only zeros behind them.
    pub(super) fn blank(&mut self) -> Input {
        self.restyle_for_repairs();
        self.style.is_blank = true;
        self.fresh(None)
    }

    /// A style in which what is added to an input is least likely to stop it.
    pub(super) fn restyle_for_repairs(&mut self) {
        self.restyle();
        let (pattern, is_blank) = (self.style.pattern, self.choices.percent(70));
        let is_highly_aligned = self.inspects_addresses;
        self.style = Style { small: 100, pattern, is_blank, is_highly_aligned, ..Style::default() };
    }

    fn pattern(&mut self) -> Pattern {
        if !self.favourites.formats.is_empty() && self.choices.percent(60) {
            return Pattern::Floats(self.choices.pick(&self.favourites.formats));
        }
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
        self.draw_replies(&mut input);
        if let Some(asked) = &self.grid_indices {
            input.group = super::group::draw(&mut self.choices, asked);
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
            _ if ty.is_pointer()
                && self.style.plain_addresses > 0
                && self.choices.percent(self.style.plain_addresses) =>
            {
                self.number(ty, Domain::Any)
            }
            (Type::Ptr | Type::PtrIn(_), _) if self.choices.percent(3) => Argument::Scalar(0),
            (Type::Ptr | Type::PtrIn(_), _) => Argument::Pointer(self.pointer(input)),
            _ => self.number(ty, domain),
        }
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
        if self.style.is_highly_aligned {
            input.buffers[buffer].alignment = HIGH_ALIGNMENT;
        }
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
        for (leaf, start) in self.types.leaves(ty) {
            let size = self.types.store_size(leaf.lane());
            for offset in
                (0..leaf.fixed_lanes().unwrap_or(1) as u64).map(|lane| start + lane * size)
            {
                let bits = match leaf.lane() {
                    Type::Float(format) => self.float(format),
                    Type::Ptr => {
                        buffer.pointers.push((offset, self.memory(input, 0, pointee_bytes, 1)));
                        0
                    }
                    _ => break,
                };
                let bytes = &mut buffer.bytes[offset as usize..][..size as usize];
                self.types.layout().byte_order().write(bits, bytes);
            }
        }
        BufferPointer { buffer: input.buffers.push(buffer), offset: 0 }
    }

    pub(super) fn bytes(&mut self, length: usize) -> Vec<u8> {
        if self.style.is_blank {
            return vec![0; length];
        }
        let (mut bytes, order) = (Vec::with_capacity(length + 8), self.types.layout().byte_order());
        while bytes.len() < length {
            match self.style.pattern {
                Pattern::Noise => bytes.extend(self.choices.word().to_le_bytes()),
                Pattern::Integers(size) => {
                    let width = 8 * size as u32;
                    bytes.extend(order.bytes(self.integer(Interval::signed(width), width), size))
                }
                Pattern::Counts(size) => bytes.extend(order.bytes(self.small(), size)),
                Pattern::Floats(format) => {
                    let end = bytes.len() + self.types.size(Type::Float(format)) as usize;
                    bytes.extend(order.bytes(self.float(format), format.bits() as usize / 8));
                    bytes.resize(end, 0);
                }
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
    pub(super) fn interval(self, width: u32) -> Interval {
        if let Domain::Integers(interval) = self { interval } else { Interval::signed(width) }
    }
}
