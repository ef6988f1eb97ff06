//! Calls in tail position. Other functions end with a checksum, so they have none.
//!
//! A call goes by way of a new function, which takes the same arguments in another order.

use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::{
    Builder, Function, FunctionId, Linkage, Module, Node, Op, Position, Signature, Type, Value,
};

use super::quote;
use crate::case::Case;
use crate::generate::Settings;
use crate::generate::choices::Choices;

/// Every target passes this many words in registers, and can then honour `musttail`.
const REGISTER_WORDS: usize = 4;

pub fn add(case: &mut Case, settings: &Settings, choices: &mut Choices) {
    let (count, module) = (case.module.functions.len(), &mut case.module);
    for (caller, call, callee) in calls(module) {
        let signature = &module.functions[callee].signature;
        // Such an argument would lie in the frame that a tail call gives up.
        let has_copy = signature.parameters.iter().any(|it| it.attributes.byval.is_some());
        if has_copy || caller == callee || !choices.percent(35) {
            continue;
        }
        let order = draw_order(signature, choices);
        let name = format!("{}t{}", settings.prefix, module.functions.len());
        let forwarder = forwarder(module, name, callee, &order, choices);
        let id = module.functions.push(forwarder);
        let node = &mut module.functions[caller][call];
        (node.op, node.operands) =
            (Op::Call(id), order.iter().map(|&it| node.operands[it]).collect());
        case.executed_instructions += 2;
    }
    if module.functions.len() > count {
        // Calls now nest deeper, and take more steps.
        case.run_again();
    }
}

fn calls(module: &Module) -> Vec<(FunctionId, Value, FunctionId)> {
    let mut calls = Vec::new();
    for (caller, function) in &module.functions {
        calls.extend(function.all_instructions().filter_map(|call| match function[call].op {
            Op::Call(callee) => Some((caller, call, callee)),
            _ => None,
        }));
    }
    calls
}

/// For each parameter of the new function, the callee's that it becomes. `sret` stays first.
fn draw_order(signature: &Signature, choices: &mut Choices) -> Vec<usize> {
    let mut order = Vec::from_iter(0..signature.parameters.len());
    let first = usize::from(signature.parameters.iter().any(|it| it.attributes.sret.is_some()));
    let movable = &mut order[first..];
    for _ in 0..choices.pick(&[0, 1, 1, movable.len()]).min(movable.len()) {
        movable.swap(choices.index(movable.len()), choices.index(movable.len()));
    }
    order
}

fn forwarder(
    module: &Module,
    name: String,
    id: FunctionId,
    order: &[usize],
    choices: &mut Choices,
) -> Function {
    let callee = &module.functions[id];
    let parameters = order.iter().map(|&it| callee.signature.parameters[it]).collect();
    let mut function = Function::new(name, Signature { parameters, ..callee.signature.clone() });
    (function.linkage, function.noinline) = (Linkage::Internal, true);
    function.annotations.extend(callee.annotations.with(&Meaning::Convention).cloned());
    let mut arguments = Vec::from_iter(function.parameters());
    function.parameters().zip(order).for_each(|(value, &place)| arguments[place] = value);
    let must = function.signature == callee.signature
        && can_always_jump(module, callee)
        && choices.percent(70);
    let ty = callee.signature.result.ty;
    let mut call = Node::new(Op::Call(id), ty, &arguments);
    call.annotations.extend([quote::tail(if must { "musttail" } else { "tail" })]);
    let end = Position::End(function.entry());
    let mut builder = Builder::new(&mut function, end);
    let result = builder.push(call);
    builder.ret((ty != Type::Void).then_some(result));
    function
}

fn can_always_jump(module: &Module, callee: &Function) -> bool {
    let word = 8 * module.types.layout().pointer_bytes() as u32;
    let is_word =
        |ty: Type| ty == Type::Void || ty == Type::Ptr || (ty.is_int() && ty.bits() <= word);
    callee.linkage == Linkage::Internal
        && callee.annotations.at(Slot::Convention).next().is_none()
        && callee.signature.parameters.len() <= REGISTER_WORDS
        && (callee.signature.passed())
            .all(|it| is_word(it.ty) && it.attributes.sret.is_none() && !it.attributes.inreg)
}
