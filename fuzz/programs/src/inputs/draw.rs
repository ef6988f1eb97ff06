//! Draws arguments, and the bytes behind them.

use cranelift_entity::EntityRef;
use phizz_ir::annotation::{Annotations, Promise, Slot};
use phizz_ir::input::{Argument, Buffer, BufferId, BufferPointer, Input};
use phizz_ir::{FunctionId, Module, Op, Parameter, Type, mask, sign_extend};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::case::Trial;

/// What the bytes of the present input look like.
#[derive(Clone, Copy)]
enum Filling {
    Random,
    /// Zero-terminated strings.
    Text,
    /// Integers of this many bytes, drawn as arguments are.
    Integers(usize),
    /// Words that each hold one small integer or two, as a struct of lengths and indices does.
    Fields,
}

fn map_lanes(argument: &mut Argument, change: &mut impl FnMut(u128) -> u128) {
    match argument {
        Argument::Scalar(bits) => *bits = change(*bits),
        Argument::Members(lanes) => lanes.iter_mut().for_each(|lane| map_lanes(lane, change)),
        Argument::Pointer(_) | Argument::Poison => {}
    }
}

pub struct Drawer<'a> {
    module: &'a Module,
    parameters: &'a [Parameter],
    annotations: &'a Annotations,
    pub(super) random: Xoshiro256PlusPlus,
    /// The module's own constants, sign-extended.
    constants: Vec<u128>,
    /// The integers of the present input.
    drawn: Vec<u128>,
    /// The chance that an integer of the present input is small.
    tameness: f64,
    /// The chance that a pointer of the present input leads into an earlier buffer.
    aliasing: f64,
    filling: Filling,
}

impl<'a> Drawer<'a> {
    pub fn new(module: &'a Module, function: FunctionId) -> Drawer<'a> {
        let mut constants = vec![0];
        for function in module.functions.values() {
            for &operand in function.all_instructions().flat_map(|value| &function[value].operands)
            {
                let ty = function[operand].ty;
                for lane in 0..ty.fixed_lanes().unwrap_or(usize::from(!ty.is_vector())) {
                    if let Some(Op::Constant(bits)) = function.constant_lane(operand, lane) {
                        constants.push(sign_extend(bits, module.types.bits(ty.lane())) as u128);
                    }
                }
            }
        }
        constants.sort_unstable();
        constants.dedup();
        Drawer {
            module,
            parameters: &module.functions[function].signature.parameters,
            annotations: &module.functions[function].annotations,
            random: Xoshiro256PlusPlus::seed_from_u64(0),
            constants,
            drawn: Vec::new(),
            tameness: 0.0,
            aliasing: 0.0,
            filling: Filling::Random,
        }
    }

    /// The number of bits in the arguments themselves.
    pub fn input_bits(&self) -> u32 {
        let leaves =
            self.parameters.iter().flat_map(|parameter| self.module.types.leaves(parameter.ty));
        leaves
            .map(
                |(leaf, _)| {
                    if leaf.is_scalable() { 128 } else { self.module.types.fixed_bits(leaf) }
                },
            )
            .sum()
    }

    /// A fresh input, or now and then a small change to one that is known to be defined.
    pub fn next_input(&mut self, defined: &[Trial]) -> Input {
        self.drawn.clear();
        self.tameness = self.pick(&[0.0, 0.2, 0.5, 1.0]);
        self.aliasing = self.pick(&[0.0, 0.0, 0.3, 1.0]);
        self.filling = self.any_filling();
        if !defined.is_empty() && !self.parameters.is_empty() && self.random.random_bool(0.25) {
            let mut input = defined[self.random.random_range(0..defined.len())].input.clone();
            self.change(&mut input);
            return input;
        }
        // Inputs share a GPU wave only if their `inreg` arguments are equal.
        let uniform = || self.parameters.iter().filter(|parameter| parameter.attributes.inreg);
        let is_mixed = (1..self.parameters.len()).contains(&uniform().count());
        let shares_memory = uniform().any(|parameter| !parameter.ty.is_int());
        let model = defined.last().filter(|_| is_mixed && self.random.random_bool(0.9));
        let mut input = Input::default();
        if let Some(model) = model.filter(|_| shares_memory) {
            input.buffers = model.input.buffers.clone();
        }
        for (index, parameter) in self.parameters.iter().enumerate() {
            let argument = match model.filter(|_| parameter.attributes.inreg) {
                Some(model) => model.input.arguments[index].clone(),
                None => self.parameter(index, &mut input),
            };
            input.arguments.push(argument);
        }
        input
    }

    fn change(&mut self, input: &mut Input) {
        let index = self.random.random_range(0..self.parameters.len());
        if let Argument::Pointer(pointer) = input.arguments[index] {
            let bytes = &mut input.buffers[pointer.buffer].bytes;
            let start =
                (pointer.offset as usize + self.random.random_range(0..16)).min(bytes.len());
            let end = (start + self.random.random_range(1..=8)).min(bytes.len());
            bytes[start..end].copy_from_slice(&self.bytes(end - start));
        } else {
            input.arguments[index] = self.parameter(index, input);
        }
    }

    /// An argument that mostly keeps to its parameter's `range`.
    fn parameter(&mut self, index: usize, input: &mut Input) -> Argument {
        let mut argument = self.argument(self.parameters[index].ty, input);
        for (_, promise) in
            self.annotations.promises().filter(|it| it.0 == Slot::Parameter(index as u32))
        {
            let Promise::Range { width, ranges } = promise else { continue };
            let (low, span) = (ranges[0].0, ranges[0].1.wrapping_sub(ranges[0].0) & mask(*width));
            map_lanes(&mut argument, &mut |bits| match bits.wrapping_sub(low) & mask(*width) {
                offset if offset < span || span == 0 => bits,
                offset => {
                    low.wrapping_add(self.pick(&[0, span - 1, offset % span, offset % span]))
                        & mask(*width)
                }
            });
        }
        argument
    }

    /// Copies of an input in which two of the integer arguments are extreme. A vector has the value
    /// in every lane. With many arguments the pairs are drawn.
    pub fn extreme_pairs(&mut self, model: &Input) -> Vec<Input> {
        const MOST: usize = 32;
        let is_integer = |&index: &usize| self.parameters[index].ty.lane().is_int();
        let integers = Vec::from_iter((0..self.parameters.len()).filter(is_integer));
        let mut pairs = Vec::from_iter(integers.iter().enumerate().flat_map(|(at, &first)| {
            integers[at + 1..].iter().take(MOST).map(move |&second| [first, second])
        }));
        pairs.shuffle(&mut self.random);
        // By position in `extremes`, the likeliest to overflow first.
        let choices = [[0, 1], [1, 0], [0, 0], [1, 1], [2, 2], [0, 2], [2, 0], [2, 1], [1, 2]];
        let all = choices.iter().flat_map(|choice| pairs.iter().map(move |pair| (pair, choice)));
        let input = |(pair, choice): (&[usize; 2], &[usize; 2])| {
            let mut input = model.clone();
            for (&index, &choice) in pair.iter().zip(choice) {
                let all = mask(self.parameters[index].ty.lane().bits());
                let extremes = [all ^ all >> 1, all, all >> 1];
                map_lanes(&mut input.arguments[index], &mut |_| extremes[choice]);
            }
            input
        };
        all.take(MOST).map(input).collect()
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn any_filling(&mut self) -> Filling {
        let size = self.pick(&[1, 2, 4, 4, 8]);
        self.pick(&[Filling::Random, Filling::Text, Filling::Integers(size), Filling::Fields])
    }

    fn argument(&mut self, ty: Type, input: &mut Input) -> Argument {
        match ty {
            Type::Aggregate(_) => {
                let members = self.module.types.members(ty);
                Argument::Members(members.map(|(member, _)| self.argument(member, input)).collect())
            }
            Type::Vector(shape) => {
                // Odd periods make every position differ from its neighbours, at any length.
                let period = ty.fixed_lanes().unwrap_or_else(|| self.pick(&[1, 3, 7, 19, 37]));
                Argument::Members((0..period).map(|_| self.argument(shape.lane(), input)).collect())
            }
            Type::Float | Type::Double if self.random.random_bool(0.6) => {
                let ordinary = self.random.random_range(-100.0..100.0);
                let special =
                    self.pick(&[0.0, -0.0, 0.5, 1.0, f64::INFINITY, f64::NAN, 1e-40, 1e-310]);
                let value: f64 = self.pick(&[ordinary, ordinary, special]);
                let single = u64::from((value as f32).to_bits());
                Argument::Scalar(if ty == Type::Float { single } else { value.to_bits() }.into())
            }
            Type::Ptr if self.random.random_bool(0.03) => Argument::Scalar(0),
            Type::Ptr => Argument::Pointer(self.pointer(input)),
            _ => {
                let bits = self.integer(ty.bits());
                self.drawn.push(bits);
                Argument::Scalar(bits)
            }
        }
    }

    /// A pointer into a new buffer, or into one of the input's.
    pub(super) fn pointer(&mut self, input: &mut Input) -> BufferPointer {
        if !input.buffers.is_empty() && self.random.random_bool(self.aliasing) {
            let buffer = BufferId::new(self.random.random_range(0..input.buffers.len()));
            let stride = self.pick(&[1, 4, 8, 16, 16]);
            let most = (input.buffers[buffer].bytes.len() as u64 / stride).min(8);
            return BufferPointer { buffer, offset: stride * self.random.random_range(0..=most) };
        }
        if self.random.random_bool(0.3) {
            self.filling = self.any_filling();
        }
        let length = self.pick(&[64, 128, 256]);
        let buffer = input.buffers.push(Buffer::new(self.bytes(length)));
        BufferPointer { buffer, offset: 0 }
    }

    fn small(&mut self) -> u128 {
        let most = self.pick(&[3, 8, 16, 40]);
        self.random.random_range(0..=most)
    }

    fn integer(&mut self, width: u32) -> u128 {
        if self.random.random_bool(self.tameness) {
            return self.small() & mask(width);
        }
        let nudge = self.pick(&[0, 0, 0, 1, u128::MAX]);
        let bits = match self.random.random_range(0..10) {
            0 => self.small().wrapping_neg(),
            1 => self.pick(&[0u128, 1 << (width - 1)]).wrapping_add(nudge),
            2 => {
                let any = self.random.random_range(0..width);
                (1u128 << self.pick(&[7, 8, 15, 16, 31, 32, any, any])).wrapping_add(nudge)
            }
            3 | 4 => {
                let constant = self.constants[self.random.random_range(0..self.constants.len())];
                self.pick(&[constant, constant, constant, constant.wrapping_neg()])
                    .wrapping_add(nudge)
            }
            5 if !self.drawn.is_empty() => {
                self.drawn[self.random.random_range(0..self.drawn.len())].wrapping_add(nudge)
            }
            6 => self.random.random::<u128>() & mask(self.random.random_range(1..=width)),
            _ => self.random.random(),
        };
        bits & mask(width)
    }

    pub(super) fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(length + 8);
        while bytes.len() < length {
            match self.filling {
                Filling::Random => bytes.extend(self.random.random::<u64>().to_le_bytes()),
                Filling::Text => self.push_string(&mut bytes),
                Filling::Integers(size) => {
                    bytes.extend(&self.integer(8 * size as u32).to_le_bytes()[..size])
                }
                Filling::Fields => {
                    let high =
                        if self.random.random_bool(self.tameness) { 0 } else { self.small() };
                    bytes.extend(((high << 32 | self.small()) as u64).to_le_bytes());
                }
            }
        }
        bytes.truncate(length);
        if let (Filling::Text, Some(last)) = (self.filling, bytes.last_mut()) {
            *last = 0;
        }
        bytes
    }

    fn push_string(&mut self, bytes: &mut Vec<u8>) {
        let alphabet = self.pick(&[
            &b"ab"[..],
            b"0123456789",
            b"etaoin shrdlu ETAOIN,.\n",
            b"0179afAF-+ x%/=()",
        ]);
        for _ in 0..self.small() {
            // The characters that a function looks for are among its constants.
            let constant = self.constants[self.random.random_range(0..self.constants.len())];
            let is_sought = (1..128).contains(&constant) && self.random.random_bool(0.2);
            bytes.push(if is_sought { constant as u8 } else { self.pick(alphabet) });
        }
        bytes.push(0);
    }
}
