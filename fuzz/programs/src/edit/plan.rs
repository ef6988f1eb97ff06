//! The reducer's steps: which edits are tried, and in what order.

use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::atomic::{Atomic, AtomicOp};
use phizz_ir::input::Input;
use phizz_ir::input::{Quantity, floats};
use phizz_ir::vector::{LEAST_VECTOR_BITS, VectorOp};
use phizz_ir::{
    Attributes, BinaryOp, Builtin, Constant, Function, FunctionId, Global, Linkage, Op, Type,
    Value, Wide,
};

use super::apply::{Change, Edit, lanes_of};
use super::lanes::Window;
use super::profile::Profile;
use super::{constants, tidy};
use crate::case::{Case, Trial};

pub struct Step {
    /// The edits for a case in a given round.
    pub edits: fn(&Case, u64) -> Vec<Edit>,
    /// Whether several are worth trying at once. Otherwise they are alternatives.
    pub is_grouped: bool,
}

const fn grouped(edits: fn(&Case, u64) -> Vec<Edit>) -> Step {
    Step { edits, is_grouped: true }
}

const fn single(edits: fn(&Case, u64) -> Vec<Edit>) -> Step {
    Step { edits, is_grouped: false }
}

/// Steps that remove instructions.
pub const STRUCTURE: &[Step] = &[
    single(shortest_vectors),
    grouped(effects),
    grouped(annotations),
    grouped(invokes),
    grouped(taken_branches),
    grouped(results),
    grouped(values_to_parameters),
    single(inlined_calls),
    single(entered_callees),
    grouped(jumps),
    single(early_returns),
    grouped(forwarded_operands::<0>),
    grouped(forwarded_operands::<1>),
    grouped(values_to_constants),
    grouped(outside_arguments),
    grouped(unused_parameters),
    single(other_branches),
    single(fewer_registers),
];

/// Steps that make what is left plainer.
pub const DETAIL: &[Step] = &[
    grouped(forwarded_operands::<2>),
    grouped(owners),
    grouped(cases),
    grouped(flags_and_attributes),
    grouped(plain_operations),
    grouped(plain_accesses),
    grouped(defined_operands),
    grouped(constants_to_parameters),
    grouped(plain_symbols),
    single(shared_parameters),
    single(lanes),
    single(types),
    grouped(small_numbers::<0>),
    grouped(small_numbers::<1>),
    single(plain_constants),
    single(fewer_replies),
    single(short_buffers),
    single(simple_floats),
    single(|_, _| vec![Edit::Registers(None)]),
];

pub const TRIALS: Step = grouped(|case, _| {
    case.trials.iter().rev().map(|trial| Edit::DropTrial(trial.input.clone())).collect()
});

/// The changes that `list` gives for each instruction, from the last to the first.
fn at_each<I: IntoIterator<Item = Change>>(
    case: &Case,
    list: impl Fn(FunctionId, &Function, Value) -> I,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in &case.module.functions {
        for value in Vec::from_iter(function.all_instructions()).into_iter().rev() {
            edits.extend(
                list(id, function, value).into_iter().map(|change| Edit::At(id, value, change)),
            );
        }
    }
    edits
}

/// Stores and the like, and whatever no effect depends on.
fn effects(case: &Case, _: u64) -> Vec<Edit> {
    let functions = case.module.functions.values();
    let used = Vec::from_iter(functions.map(|function| {
        let needed = tidy::needed(function, |value| tidy::has_effect(&function[value]));
        let mut used = cranelift_entity::SecondaryMap::<Value, bool>::new();
        let users = function.all_instructions().filter(|&value| needed[value]);
        users.flat_map(|user| &function[user].operands).for_each(|&operand| used[operand] = true);
        used
    }));
    at_each(case, |id, function, value| {
        (!used[id.as_u32() as usize][value] && !function[value].op.is_terminator())
            .then_some(Change::Erase)
    })
}

pub fn stores(case: &Case) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        matches!(function[value].op, Op::Store { .. }).then_some(Change::Erase)
    })
}

/// Objects and references, with all that is done to them.
fn owners(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let node = &function[value];
        let is_owner = matches!(node.op, Op::Alloca { .. } | Op::DynamicAlloca { .. })
            || !case.module.types.is_trivial(node.ty);
        is_owner.then_some(Change::Erase)
    })
}

fn taken_branches(case: &Case, round: u64) -> Vec<Edit> {
    // The last way is the one that leaves a loop.
    let profile = Profile::new(case, if round % 2 == 1 { 2 } else { 1 });
    at_each(case, |id, function, value| {
        let node = &function[value];
        let selector =
            *node.operands.first().filter(|_| matches!(node.op, Op::Branch | Op::Switch))?;
        let bits = function.constant_bits(selector).or(profile.any_bits(id, selector));
        let is_taken = |&case: &Value| bits.is_some() && function.constant_bits(case) == bits;
        let index = match node.op {
            Op::Branch => usize::from(bits != Some(1)),
            _ => node.operands.iter().rposition(is_taken).unwrap_or(0),
        };
        Some(Change::Jump(node.blocks[index]))
    })
}

/// Each becomes a plain call.
fn invokes(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        (function[value].op == Op::Invoke).then(|| Change::Jump(function[value].blocks[0]))
    })
}

fn other_branches(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let node = &function[value];
        let is_choice = matches!(node.op, Op::Branch | Op::Switch);
        Vec::from_iter(node.blocks.iter().filter(|_| is_choice).take(4).copied().map(Change::Jump))
    })
}

fn cases(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let node = &function[value];
        Vec::from_iter(
            node.operands
                .iter()
                .skip(1)
                .filter(|_| node.op == Op::Switch)
                .copied()
                .map(Change::DropCase),
        )
    })
}

fn jumps(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| (function[value].op == Op::Jump).then_some(Change::Join))
}

fn results(case: &Case, _: u64) -> Vec<Edit> {
    let functions = case.module.functions.iter();
    functions
        .filter(|(_, function)| function.signature.result.ty != Type::Void)
        .map(|(id, _)| Edit::NoResult(id))
        .collect()
}

/// Whether an input can hold a value of this type, or an outcome show one, as it is.
fn is_plain(ty: Type) -> bool {
    ty == Type::Ptr || ty.lane().is_number()
}

/// A parameter keeps the value that the instruction had, and keeps it from the compiler.
pub fn values_to_parameters(case: &Case, round: u64) -> Vec<Edit> {
    let profile = Profile::new(case, round);
    at_each(case, |id, function, value| {
        let ty = function[value].ty;
        let fits = ty.is_number() || id == case.entry && is_plain(ty);
        let held = profile.lanes(id, value).map(|lanes| lanes.cloned().unwrap_or([1].into()));
        fits.then(|| Change::Parameter(held.collect()))
    })
}

fn values_to_constants(case: &Case, round: u64) -> Vec<Edit> {
    let profile = Profile::new(case, round);
    at_each(case, |id, function, value| {
        (function[value].ty != Type::Void)
            .then(|| Change::Constant(profile.any_bits(id, value).unwrap_or(0)))
    })
}

/// Replaces an instruction with the `N`th of its operands that have its type.
fn forwarded_operands<const N: usize>(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let fits =
            |&operand: &Value| function[operand].ty == function[value].ty && operand != value;
        function[value].operands.iter().copied().filter(fits).nth(N).map(Change::Forward)
    })
}

/// The earliest value comes first: if it is wrong already, all after it can go.
fn early_returns(case: &Case, _: u64) -> Vec<Edit> {
    let mut edits = at_each(case, |id, function, value| {
        (id == case.entry && is_plain(function[value].ty)).then_some(Change::Return)
    });
    edits.reverse();
    edits
}

/// Only a function's one call, so that the program does not grow.
fn inlined_calls(case: &Case, _: u64) -> Vec<Edit> {
    let mut calls = cranelift_entity::SecondaryMap::<FunctionId, u32>::new();
    calls[case.entry] = 1;
    case.module.functions.values().flat_map(Function::callees).for_each(|id| calls[id] += 1);
    at_each(case, |_, function, value| {
        matches!(function[value].op, Op::Call(callee) if calls[callee] == 1)
            .then_some(Change::Inline)
    })
}

/// A callee that is wrong by itself needs no caller, which may know its arguments.
fn entered_callees(case: &Case, round: u64) -> Vec<Edit> {
    let Case { module, entry, .. } = case;
    let can_enter = |(id, function): &(FunctionId, &Function)| {
        id != entry
            && !module.functions[*entry].is_kernel()
            && function.signature.variadic_from.is_none()
            && function.signature.passed().all(|it| it.ty == Type::Void || is_plain(it.ty))
            && function
                .signature
                .passed()
                .all(|it| it.attributes.byval.or(it.attributes.sret).is_none())
    };
    let profile = std::cell::LazyCell::new(|| Profile::new(case, round));
    let enter = |(id, function): (FunctionId, &Function)| {
        let held = |it| profile.lanes(id, it).map(|lanes| lanes.cloned().unwrap_or([1].into()));
        Edit::Enter(id, function.parameters().map(|it| held(it).collect()).collect())
    };
    module.functions.iter().filter(can_enter).map(enter).collect()
}

fn unused_parameters(case: &Case, _: u64) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in &case.module.functions {
        let is_used = tidy::needed(function, |_| true);
        let unused = function.parameters().filter(|&parameter| !is_used[parameter]);
        edits.extend(unused.map(|parameter| Edit::At(id, parameter, Change::DropParameter)));
    }
    edits
}

/// The last of each callee first, so that the others keep their positions. A library's stay.
fn outside_arguments(case: &Case, _: u64) -> Vec<Edit> {
    let (module, mut counts) = (&case.module, std::collections::BTreeMap::new());
    for function in module.functions.values() {
        for call in function.pointer_calls().map(|it| &function[it.0]) {
            let is_free = |it: &Global| {
                module.globals[*it].declared_signature().is_some()
                    && !module.globals[*it].is_library_function()
            };
            if let Some(callee) = function.named_callee(call).filter(is_free) {
                let count = counts.entry(callee).or_default();
                *count = (call.operands.len() - 1).max(*count);
            }
        }
    }
    let edits = |(callee, count): (Global, usize)| {
        (0..count).rev().map(move |it| Edit::NoArgument(callee, it))
    };
    counts.into_iter().flat_map(edits).collect()
}

fn fewer_replies(case: &Case, _: u64) -> Vec<Edit> {
    let any = |has: fn(&Input) -> bool| case.trials.iter().any(|trial| has(&trial.input));
    let writes = any(|input| input.writes.is_some()).then_some(Edit::NoWrites);
    writes
        .into_iter()
        .chain(any(|input| input.results.is_some()).then_some(Edit::NoResults))
        .collect()
}

/// Lets the first parameter of a type stand for a later one.
fn shared_parameters(case: &Case, _: u64) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in &case.module.functions {
        for (index, parameter) in function.parameters().enumerate() {
            let first = function
                .parameters()
                .take(index)
                .find(|&other| function[other].ty == function[parameter].ty);
            edits.extend(first.map(|first| Edit::At(id, parameter, Change::Forward(first))));
        }
    }
    edits
}

fn shortest_vectors(case: &Case, _: u64) -> Vec<Edit> {
    let is_longer = case.headers.vector_length.is_some_and(|bits| bits > LEAST_VECTOR_BITS);
    Vec::from_iter(is_longer.then_some(Edit::ShortestVectors))
}

/// Fewer registers take fewer instructions to run out.
fn fewer_registers(case: &Case, _: u64) -> Vec<Edit> {
    const FEWEST: u32 = 4;
    let limit = case.headers.registers.filter(|&limit| limit > FEWEST);
    let limits = limit.into_iter().flat_map(|limit| [limit - 1, FEWEST]);
    limits.map(|limit| Edit::Registers(Some(limit))).collect()
}

/// A hint's text goes only with the hint, and what a file implies only with its cause.
fn annotations(case: &Case, _: u64) -> Vec<Edit> {
    let module = &case.module;
    let is_written = |it: &&Annotation| {
        !matches!(it.slot, Slot::Implied | Slot::Callee) && !it.text().is_empty()
    };
    let mut edits = Vec::from_iter(module.preamble.flags.iter().cloned().map(Edit::NoModuleFlag));
    for (id, global) in &module.globals {
        let all = global.annotations.iter().filter(is_written);
        edits.extend(all.map(|it| Edit::NoGlobalAnnotation(id, it.clone())));
    }
    for (id, function) in &module.functions {
        let own = function.annotations.iter().filter(is_written);
        edits.extend(own.map(|it| Edit::NoAnnotation(id, None, it.clone())));
        for value in function.all_instructions() {
            let is_hint = function[value].op == Op::Builtin(Builtin::Hint);
            let all = function[value].annotations.iter().filter(is_written);
            let loose = all.filter(|it| !is_hint || it.slot == Slot::Metadata);
            edits.extend(loose.map(|it| Edit::NoAnnotation(id, Some(value), it.clone())));
        }
    }
    edits
}

fn flags_and_attributes(case: &Case, _: u64) -> Vec<Edit> {
    let mut edits = at_each(case, |_, function, value| {
        Vec::from_iter(function[value].flags.iter().map(Change::NoFlag))
    });
    for (id, function) in &case.module.functions {
        let signature = &function.signature;
        let places = (0..).map(Some).zip(&signature.parameters).chain([(None, &signature.result)]);
        let marked = places.filter(|(_, parameter)| parameter.attributes != Attributes::default());
        edits.extend(marked.map(|(index, _)| Edit::NoAttributes(id, index)));
    }
    edits
}

/// What is left as it was then matters to the failure.
fn plain_operations(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let node = &function[value];
        let mut alike =
            node.operands.iter().copied().filter(|&operand| function[operand].ty == node.ty);
        let is_candidate =
            node.ty.is_int() && !matches!(node.op, Op::Phi | Op::Binary(BinaryOp::Xor));
        alike
            .next()
            .zip(alike.next())
            .filter(|_| is_candidate)
            .map(|(left, right)| Change::Plain(left, right))
    })
}

fn plain_accesses(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let Op::Atomic(Atomic { op, alignment, .. }) = function[value].op else { return None };
        match op {
            AtomicOp::Load => Some(Change::Operation(Op::Load { alignment })),
            AtomicOp::Store => Some(Change::Operation(Op::Store { alignment })),
            _ => None,
        }
    })
}

/// Each operand that an instruction could do without, with its index. A shuffle needs its mask.
fn free_operands(function: &Function, value: Value) -> impl Iterator<Item = (usize, Value)> {
    let node = &function[value];
    let count = match node.op {
        Op::Switch => 1,
        Op::Vector(VectorOp::Shuffle) => 2,
        _ => usize::MAX,
    };
    node.operands.iter().copied().enumerate().take(count)
}

/// Maintainers rank a bug that needs `undef` lowest. Where lanes are gathered, `poison` is usual.
fn defined_operands(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let gathers_lanes =
            matches!(function[value].op, Op::Vector(VectorOp::InsertElement | VectorOp::Shuffle));
        let change = |(index, operand): (usize, Value)| match function[operand].op {
            op if gathers_lanes && function[operand].ty.is_vector() => {
                (op == Op::Undef).then_some(Change::OperandPoison(index))
            }
            Op::Undef | Op::Poison => Some(Change::OperandConstant(index, Box::default())),
            _ => None,
        };
        Vec::from_iter(free_operands(function, value).filter_map(change))
    })
}

fn constants_to_parameters(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |id, function, value| {
        let is_computed = !matches!(function[value].op, Op::Call(_) | Op::Return | Op::Phi);
        let is_data = |&(_, operand): &(usize, Value)| match function[operand].op {
            Op::Global(global) if case.module.globals[global].function.is_some() => false,
            _ => lanes_of(function, operand).is_some(),
        };
        let operands = free_operands(function, value).filter(|_| id == case.entry && is_computed);
        Vec::from_iter(operands.filter(is_data).map(|(index, _)| Change::OperandParameter(index)))
    })
}

fn plain_constants(case: &Case, _: u64) -> Vec<Edit> {
    at_each(case, |_, function, value| {
        let changes = |(index, operand)| {
            let plainer = constants::plainer(function, operand).into_iter();
            plainer.map(move |bits| Change::OperandConstant(index, bits.into()))
        };
        Vec::from_iter(free_operands(function, value).flat_map(changes))
    })
}

fn plain_symbols(case: &Case, _: u64) -> Vec<Edit> {
    let (functions, globals) = (case.module.functions.iter(), case.module.globals.iter());
    let functions = functions.filter(|(_, it)| it.linkage == Linkage::Internal || it.noinline);
    let globals =
        globals.filter(|(_, it)| it.linkage == Linkage::Internal && it.function.is_none());
    let functions = functions.map(|(id, _)| Edit::PlainFunction(id));
    functions.chain(globals.map(|(id, _)| Edit::PlainGlobal(id))).collect()
}

/// Vectors become scalars, or get a power of two of lanes, and as few as will do.
fn lanes(case: &Case, _: u64) -> Vec<Edit> {
    let nodes = case.module.functions.values().flat_map(Function::nodes_in_use);
    let counts = nodes.filter_map(|node| Some(usize::from(node.ty.as_vector()?.count)));
    let windows =
        std::collections::BTreeSet::from_iter(counts).into_iter().rev().flat_map(Window::all);
    windows.map(Edit::Lanes).collect()
}

/// An integer type or a float format becomes one of a few usual ones, in scalars and in lanes.
fn types(case: &Case, _: u64) -> Vec<Edit> {
    const INTEGERS: &[Type] = &[Type::I32, Type::I64, Type::I8, Type::I16];
    const LONG_INTEGERS: &[Type] = &[Type::I32, Type::I64, Type::I8, Type::I16, Type::I128];
    const WIDE_INTEGERS: &[Type] = &[Type::I32, Type::I64, Type::I128, Type::Int(256)];
    const FLOATS: &[Type] = &[Type::FLOAT, Type::DOUBLE];
    let mut edits = Vec::new();
    let mut found = vec![Type::BOOL];
    for function in case.module.functions.values() {
        for value in function.parameters().chain(function.all_instructions()) {
            let ty = function[value].ty.lane();
            if ty.is_number() && !found.contains(&ty) {
                found.push(ty);
                let usual = match ty {
                    Type::Float(_) => FLOATS,
                    _ if ty.is_wide() => WIDE_INTEGERS,
                    Type::Int(65..) => LONG_INTEGERS,
                    _ => INTEGERS,
                };
                let better = usual.iter().take_while(|&&usual| usual != ty);
                edits.extend(better.map(|&usual| Edit::Retype(ty, usual)));
            }
        }
    }
    edits
}

/// Lowers each quantity to the values that `list` gives, in the trials that differ from the one before.
fn lowered<I: IntoIterator<Item = u128>>(case: &Case, list: impl Fn(Quantity) -> I) -> Vec<Edit> {
    let (mut edits, Case { module, entry, .. }) = (Vec::new(), case);
    for (trial, Trial { input, .. }) in case.trials.iter().enumerate() {
        let is_new = trial == 0 || case.trials[trial - 1].input != *input;
        let quantities = || input.quantities(&module.functions[*entry].signature, &module.types);
        for (quantity, present) in if is_new { quantities() } else { Vec::new() } {
            let lower = list(quantity).into_iter().take_while(|&value| value < present);
            edits.extend(lower.map(|value| Edit::Input { trial, quantity, value }));
        }
    }
    edits
}

/// Makes constants, arguments and memory `N`.
fn small_numbers<const N: u128>(case: &Case, _: u64) -> Vec<Edit> {
    let mut edits = at_each(case, |_, function, value| {
        let smaller = |(index, operand): (usize, Value)| {
            let (ty, bits) = (function[operand].ty, function.constant_bits(operand)?);
            let [zero, small] =
                [0, N].map(|it| ty.as_float().map_or(it, |format| format.nearest(it as f64)));
            (ty.is_number() && bits != zero && bits != small)
                .then(|| Change::OperandConstant(index, Wide::from(small).into()))
        };
        Vec::from_iter(free_operands(function, value).filter_map(smaller))
    });
    edits.extend(lowered(case, |quantity| match quantity {
        Quantity::Number(_) | Quantity::Float(..) => Some(N),
        Quantity::Offset(_) | Quantity::Filled(_) if N == 0 => Some(0),
        _ => None,
    }));
    let filled = case.module.globals.iter().filter(|(_, data)| {
        N == 0 && data.function.is_none() && data.initialiser != Constant::Zero
    });
    edits.extend(filled.map(|(global, _)| Edit::ZeroGlobal(global)));
    edits
}

fn short_buffers(case: &Case, _: u64) -> Vec<Edit> {
    lowered(case, |quantity| {
        let powers = if let Quantity::Length(_) = quantity { 0..u64::BITS } else { 0..0 };
        powers.map(|power| 1 << power)
    })
}

/// Gives floats in the input simple values, or else fewer bits of fraction.
fn simple_floats(case: &Case, _: u64) -> Vec<Edit> {
    let fraction_bits = [0, 1, 2, 4, 8, 16, 32].map(|bits| floats::SIMPLE_COUNT + bits);
    lowered(case, |quantity| {
        let is_float = matches!(quantity, Quantity::Float(..));
        (2..floats::SIMPLE_COUNT).chain(fraction_bits).filter(move |_| is_float).map(u128::from)
    })
}
