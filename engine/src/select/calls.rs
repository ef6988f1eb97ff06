//! Calls, parameters and returns, under the target's C convention.
//!
//! Legal signatures have parameters that are no aggregates, and a result whose members all fit in registers.

use phizz_ir::{
    self as ir, Builtin, Extension, FunctionId, Node, Parameter, Sign, Signature, Type, Types,
    Value,
};
use smallvec::{SmallVec, smallvec};
use strum::{EnumCount, VariantArray};

use super::memory::in_area;
use super::{Selector, class_of, input, result};
use crate::machine::frame::STACK_ALIGNMENT;
use crate::machine::op::{Area, Op, Symbol};
use crate::machine::{Class, Effects, Instruction, Kind, Operand, Register};
use crate::targets::{BackEnd, Convention};
use crate::{Fault, Options, Rule};

#[derive(Clone, Copy)]
pub enum Location {
    Register(Register),
    Stack(i32),
    /// A `byval` argument's contents, on the stack.
    Copy {
        offset: i32,
        length: u64,
    },
}

/// Where the arguments of a signature go.
pub struct Layout {
    locations: SmallVec<[Location; 8]>,
    stack_bytes: u32,
}

/// Destinations with their sources.
type Pairs = SmallVec<[(Register, Register); 8]>;

/// Hands out a class's registers in order.
#[derive(Default)]
struct Cursor([usize; Class::COUNT]);

impl Cursor {
    fn next(&mut self, class: Class, numbers: &[u8]) -> Option<Register> {
        self.0[class as usize] += 1;
        numbers.get(self.0[class as usize] - 1).map(|&number| Register::physical(class, number))
    }
}

impl Layout {
    pub fn new(signature: &Signature, types: &Types, options: &Options) -> Layout {
        let convention = options.target.convention();
        let mut cursor = Cursor::default();
        let mut stack_bytes = 0;
        let word = if options.planted.contains(Fault::AbiStackSlotTooSmall) { 4 } else { 8 };
        let mut place = |length: u64, alignment: u32| {
            let offset = u32::next_multiple_of(stack_bytes, alignment.clamp(word, STACK_ALIGNMENT));
            stack_bytes = offset + (length as u32).max(1).next_multiple_of(word);
            offset as i32
        };
        let locate = |&Parameter { ty, attributes }: &Parameter| {
            if let Some(copied) = attributes.byval {
                let length = types.size(copied);
                let alignment = attributes.alignment.unwrap_or(types.alignment(copied) as u32);
                return Location::Copy { offset: place(length, alignment), length };
            }
            let special = attributes.sret.and(convention.result_pointer);
            let register = special
                .or_else(|| cursor.next(class_of(ty), convention.of(class_of(ty)).arguments));
            register
                .map_or_else(|| Location::Stack(place(types.size(ty), word)), Location::Register)
        };
        let locations = signature.parameters.iter().map(locate).collect();
        Layout { locations, stack_bytes }
    }
}

/// The register of each member of a result.
fn result_registers(convention: &Convention, types: &Types, ty: Type) -> SmallVec<[Register; 2]> {
    let mut cursor = Cursor::default();
    let mut next = |ty| {
        cursor.next(class_of(ty), convention.of(class_of(ty)).results).expect("a legal result fits")
    };
    match ty {
        Type::Void => smallvec![],
        _ if ty.is_aggregate() => types.members(ty).map(|(member, _)| next(member)).collect(),
        _ => smallvec![next(ty)],
    }
}

impl<T: BackEnd> Selector<'_, '_, T> {
    /// Where a value arrives, if it is a parameter.
    pub(super) fn arrival(&self, value: Value) -> Option<Location> {
        let ir::Op::Parameter(index) = self.source[value].op else { return None };
        Some(self.arguments.locations[index as usize])
    }

    pub(super) fn receive_arguments(&mut self) {
        let wanted = self.source.parameters().zip(&self.arguments.locations).filter_map(
            |(parameter, &location)| match location {
                Location::Register(physical) => Some((self.registers[parameter]?, physical)),
                _ => None,
            },
        );
        self.parallel_copy(&wanted.collect());
    }

    pub(super) fn select_return(&mut self, node: &Node) {
        let signature = &self.source.signature;
        let physical = result_registers(self.convention, &self.module.types, signature.result.ty);
        let mut pairs = Pairs::new();
        match node.operands.first() {
            Some(&(mut chain)) if signature.result.ty.is_aggregate() => {
                while let Node { op: ir::Op::InsertValue(index), operands, .. } =
                    &self.source[chain]
                {
                    pairs.push((physical[*index as usize], self.register(operands[1])));
                    chain = operands[0];
                }
            }
            Some(&value) => pairs.push((physical[0], self.passed(value, signature.result))),
            None => {
                let pointer = signature
                    .parameters
                    .iter()
                    .position(|parameter| parameter.attributes.sret.is_some());
                if let Some(index) = pointer.filter(|_| self.convention.result_pointer.is_none()) {
                    let returned =
                        result_registers(self.convention, &self.module.types, Type::Ptr)[0];
                    pairs.push((returned, self.register(self.source.parameter(index))));
                }
            }
        }
        self.parallel_copy(&pairs);
        let inputs: SmallVec<[_; 4]> = pairs.iter().map(|&(physical, _)| input(physical)).collect();
        self.fixed(Op::Return, &inputs);
    }

    /// The register of an argument or result, extended as its attributes promise.
    fn passed(&mut self, value: Value, parameter: Parameter) -> Register {
        match parameter.attributes.extension {
            _ if self.is_planted(Fault::AbiNarrowArgumentUnextended) => self.register(value),
            Extension::Sign => self.extended(value, Sign::Signed, self.is_wide(value)),
            Extension::Zero => self.extended(value, Sign::Unsigned, self.is_wide(value)),
            Extension::None => self.register(value),
        }
    }

    pub(super) fn select_call(&mut self, value: Value, callee: FunctionId) {
        let (node, signature) = (&self.source[value], &self.module.functions[callee].signature);
        let layout = Layout::new(signature, &self.module.types, self.context.options);
        let needs = &mut self.selected.needs;
        needs.outgoing_bytes = needs.outgoing_bytes.max(layout.stack_bytes);

        let mut arguments = Pairs::new();
        for ((&argument, &parameter), &location) in
            node.operands.iter().zip(&signature.parameters).zip(&layout.locations)
        {
            match location {
                Location::Copy { offset, length } => self.copy_argument(offset, argument, length),
                Location::Register(physical) => {
                    arguments.push((physical, self.passed(argument, parameter)))
                }
                Location::Stack(offset) => {
                    self.count(Rule::StackArgument);
                    let register = self.passed(argument, parameter);
                    self.store(register, 8, in_area(Area::Outgoing, offset));
                }
            }
        }
        let wanted = |index: usize| match node.ty.is_aggregate() {
            true => self.members.get(&(value, index as u32)).copied(),
            false => self.registers[value],
        };
        let physical = result_registers(self.convention, &self.module.types, node.ty);
        let results = physical
            .into_iter()
            .enumerate()
            .filter_map(|(index, physical)| Some((wanted(index)?, physical)));
        self.call(Symbol::Function(callee), &arguments, &results.collect());
    }

    pub(super) fn select_library_call(&mut self, value: Value, builtin: Builtin) {
        let name = match builtin {
            Builtin::Memcpy => "memcpy",
            Builtin::Memmove => "memmove",
            Builtin::Memset => "memset",
            Builtin::Memcmp | Builtin::Bcmp => "memcmp",
            Builtin::Strlen => "strlen",
            _ => unreachable!("{builtin:?} is no call"),
        };
        let operands = &self.source[value].operands;
        let arguments: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.extended(operand, Sign::Unsigned, true)).collect();
        self.call_library(name, &arguments, self.registers[value]);
    }

    pub(super) fn call_library(
        &mut self,
        name: &'static str,
        arguments: &[Register],
        destination: Option<Register>,
    ) {
        let general = self.convention.of(Class::General);
        let physical = |&number| Register::physical(Class::General, number);
        let arguments = general.arguments.iter().map(physical).zip(arguments.iter().copied());
        let results = destination.into_iter().zip(general.results.iter().map(physical));
        self.call(Symbol::Library(name), &arguments.collect(), &results.collect());
        self.count(Rule::LibraryCall);
    }

    fn call(&mut self, symbol: Symbol, arguments: &Pairs, results: &Pairs) {
        let outputs = results.iter().map(|&(_, physical)| result(physical));
        let operands: SmallVec<[Operand; 8]> =
            outputs.chain(arguments.iter().map(|&(physical, _)| input(physical))).collect();
        let passes_vectors = matches!(symbol, Symbol::Function(callee)
            if self.module.functions[callee].signature.has_vectors());
        self.parallel_copy(arguments);
        let clobbers = self.convention.clobbers(passes_vectors);
        self.push(Op::Call(symbol), Effects { pure: false, clobbers }, &operands);
        self.parallel_copy(results);
        self.selected.needs.has_calls = true;
    }

    fn parallel_copy(&mut self, pairs: &Pairs) {
        for &class in Class::VARIANTS {
            let mut copy = Instruction::new(Kind::Copy);
            for &(destination, source) in
                pairs.iter().filter(|pair| self.selected.function.registers[pair.0].class == class)
            {
                copy.add_pair(destination, source, self.width(destination).max(self.width(source)));
            }
            if !copy.operands.is_empty() {
                self.pending.push(copy);
            }
        }
    }
}
