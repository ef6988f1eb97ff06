//! How the reference asks a machine what a target's intrinsic gives.
//!
//! There are too many to define here. So whoever holds a module may give it an [`IntrinsicOracle`],
//! which runs a function that only makes the call. That shows no mistake in the call's own
//! lowering, but any in what a compiler does with the code round it.

use std::fmt;

use thiserror::Error;

use super::{CalleeKind, Expected, OpaqueCallee, families};
use crate::vector::SVE_GRANULE_BITS;
use crate::{AggregateData, Builder, Function, Module, Node, Op, Type, Types, Value};

/// A call of a target's intrinsic on numbers, apart from the program that makes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub name: Box<str>,
    /// The name without its mangled types.
    pub stem: Box<str>,
    pub arguments: Box<[ProbeArgument]>,
    /// Several are the fields of a struct.
    pub results: Box<[Type]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProbeArgument {
    /// The compiler does not see its value.
    Passed(Type),
    /// It has these lanes, or this one in every lane.
    Constant(Type, Box<[u128]>),
}

/// Where a probe has the constant vectors of its call. LLVM requires a few, and folds many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantVectors {
    Passed,
    Written,
}

/// Why the machine gives no answer for an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Unanswered {
    #[error("LLVM does not declare it a pure function")]
    Impure,
    #[error("it leaves bits undefined")]
    UndefinedBits,
    #[error("it is an estimate")]
    Estimate,
    #[error("it depends on hidden state")]
    HiddenState,
    #[error("no llc is installed to ask")]
    NoCompiler,
    #[error("llc cannot compile it alone")]
    Uncompiled,
    #[error("no executor has its instruction")]
    NoInstruction,
}

/// Its [`Display`](fmt::Display) names the compiler that it asks.
pub trait IntrinsicOracle: fmt::Debug + fmt::Display + Send + Sync {
    /// Hears of probes that may be run soon, since it is cheaper to compile many at once.
    fn expect(&self, _probes: Vec<Probe>) {}

    /// Whether LLVM's reader puts other instructions in the place of a probe that has run.
    fn is_upgraded(&self, _probe: &Probe) -> bool {
        false
    }

    /// The lanes of all the results, from those of all the passed arguments. A scalar has one.
    fn run(&self, probe: &Probe, vscale: u32, lanes: &[u128]) -> Result<Vec<u128>, Unanswered>;
}

fn holds_numbers(ty: Type) -> bool {
    ty.lane().is_number() && ty.lane().bits() <= 128 && ty.lane() != Type::X86_FP80
}

/// The lanes of a constant that has no undefined one.
fn constant_lanes(function: &Function, value: Value) -> Option<Box<[u128]>> {
    match function[value].op {
        Op::Splat(bits) => Some([bits].into()),
        Op::Lanes => {
            function[value].operands.iter().map(|&it| function.constant_bits(it)).collect()
        }
        _ => None,
    }
}

impl Probe {
    /// `None` unless the instruction calls a target's intrinsic on numbers.
    pub fn of(
        types: &Types,
        function: &Function,
        node: &Node,
        vectors: ConstantVectors,
    ) -> Option<Probe> {
        let callee = node.opaque_callee().filter(|it| it.declared.is_none())?;
        let CalleeKind::Intrinsic { name, stem } = callee.kind.clone() else { return None };
        let results: Box<[Type]> = match types.aggregate(node.ty) {
            Some(AggregateData::Struct { fields, .. }) if fields.len() > 1 => fields[..].into(),
            _ => [node.ty].into(),
        };
        let argument = |(expected, &operand): (&Expected, &Value)| {
            let lanes = constant_lanes(function, operand);
            match (*expected, lanes.filter(|_| vectors == ConstantVectors::Written)) {
                (Expected::Constant(ty, bits), _) => {
                    Some(ProbeArgument::Constant(ty, [bits].into()))
                }
                (Expected::Value(ty), Some(lanes)) => Some(ProbeArgument::Constant(ty, lanes)),
                (Expected::Value(ty), None) => Some(ProbeArgument::Passed(ty)),
                _ => None,
            }
        };
        let arguments = callee.arguments.iter().zip(&node.operands).map(argument);
        let probe = Probe { name, stem, arguments: arguments.collect::<Option<_>>()?, results };
        // SVE's instructions also work on the undefined gaps between the lanes of a shorter type.
        let has_gaps = |ty: Type| {
            ty.is_scalable() && ty.lane() != Type::BOOL && types.least_bits(ty) < SVE_GRANULE_BITS
        };
        let is_plain = |ty| holds_numbers(ty) && !has_gaps(ty);
        let is_fit = families::is_of_a_processor(&probe.stem)
            && probe.arguments.len() == callee.arguments.len()
            && probe.passed().chain(probe.results.iter().copied()).all(is_plain);
        is_fit.then_some(probe)
    }

    /// The types of the arguments that are not constants.
    pub fn passed(&self) -> impl Iterator<Item = Type> {
        self.arguments.iter().filter_map(|argument| match *argument {
            ProbeArgument::Passed(ty) => Some(ty),
            ProbeArgument::Constant(..) => None,
        })
    }

    /// The call on these values of a function, one for each argument.
    pub fn call(&self, function: &Function, types: &mut Types, operands: &[Value]) -> Node {
        let ty = if let [only] = *self.results { only } else { types.structure(&self.results) };
        let kind = CalleeKind::Intrinsic { name: self.name.clone(), stem: self.stem.clone() };
        OpaqueCallee::call(kind, &crate::text::symbol(&self.name), function, ty, operands)
    }

    /// Adds the call to a function, and gives its results. `pass` makes each passed argument.
    pub fn build(
        &self,
        builder: &mut Builder,
        types: &mut Types,
        mut pass: impl FnMut(&mut Builder, Type) -> Value,
    ) -> Vec<Value> {
        let operands = Vec::from_iter(self.arguments.iter().map(|argument| match argument {
            ProbeArgument::Passed(ty) => pass(builder, *ty),
            ProbeArgument::Constant(ty, lanes) if lanes.len() == 1 => {
                builder.integer(*ty, lanes[0])
            }
            ProbeArgument::Constant(ty, lanes) => {
                let lanes = Vec::from_iter(lanes.iter().map(|&it| builder.integer(ty.lane(), it)));
                builder.constant_vector(&lanes)
            }
        }));
        let call = self.call(builder, types, &operands);
        let (ty, call) = (call.ty, builder.push(call));
        let field = |(index, &ty)| builder.instruction(Op::ExtractValue(index), ty, &[call]);
        if ty.is_aggregate() { (0..).zip(&self.results).map(field).collect() } else { vec![call] }
    }
}

impl Function {
    /// The probes that running it may need first.
    pub fn probes(&self, types: &Types) -> impl Iterator<Item = Probe> {
        let nodes = self.all_instructions().map(|it| &self[it]).filter(|it| it.op == Op::Opaque);
        let probes = nodes.filter_map(|node| Probe::of(types, self, node, ConstantVectors::Passed));
        probes.filter(|probe| families::exclusion(&probe.stem).is_none())
    }
}

impl Module {
    pub fn probes(&self) -> impl Iterator<Item = Probe> {
        self.functions.values().flat_map(|function| function.probes(&self.types))
    }

    /// Gives it an oracle, which hears of all its probes.
    pub fn consult(&mut self, oracle: Option<std::sync::Arc<dyn IntrinsicOracle>>) {
        oracle.iter().for_each(|oracle| oracle.expect(self.probes().collect()));
        self.oracle = oracle;
    }
}
