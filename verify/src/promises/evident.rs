//! The promises of conduct that hold of a function's text, whatever its arguments are.
//!
//! A function may rely here on what its callees promise of their arguments and of memory, since each
//! of those promises must be shown in its turn. Progress never rests on another promise.

use std::cell::OnceCell;

use phizz_ir::annotation::{Access, Annotation, Capture, Promise, Slot};
use phizz_ir::{Builtin, Flags, Function, FunctionId, Node, Op, Type, Value};

use crate::flow::{self, Flow, Usage};
use crate::survey::{Survey, Traits};

pub struct Evidence<'a> {
    survey: &'a Survey<'a>,
    function: &'a Function,
    traits: Traits,
    flow: OnceCell<Flow<'a>>,
    /// Of its allocas and `byval` parameters.
    locals: OnceCell<Usage>,
}

/// All that a function or a call may do.
struct Conduct {
    traits: Traits,
    /// To the memory of its pointer arguments.
    arguments: Usage,
    /// To any other that the caller can see.
    others: Access,
}

impl<'a> Evidence<'a> {
    pub fn new(survey: &'a Survey<'a>, id: FunctionId) -> Evidence<'a> {
        let (function, traits) = (&survey.module.functions[id], survey.functions[id].traits);
        Evidence { survey, function, traits, flow: OnceCell::new(), locals: OnceCell::new() }
    }

    /// The promises of an instruction, or with `None` of the function, that are not evident.
    pub fn doubts(&self, place: Option<Value>) -> impl Iterator<Item = &'a Annotation> {
        let node = place.map(|value| &self.function[value]);
        let annotations = node.map_or(&self.function.annotations, |node| &node.annotations);
        let is_doubtful = move |&(annotation, promise): &(&Annotation, &Promise)| match node {
            Some(node) => !self.holds_of_instruction(node, annotation.slot, promise),
            None => !self.holds_of_function(annotation.slot, promise),
        };
        super::conduct(annotations).filter(is_doubtful).map(|(annotation, _)| annotation)
    }

    fn flow(&self) -> &Flow<'a> {
        self.flow.get_or_init(|| Flow::of(&self.survey.module, self.function))
    }

    fn usage_where(&self, is_root: impl Fn(Op) -> bool) -> Usage {
        let flow = self.flow();
        flow.usage(flow.roots.iter().copied().filter(|&root| is_root(self.function[root].op)))
    }

    fn holds_of_function(&self, slot: Slot, promise: &Promise) -> bool {
        let function = self.function;
        let mut returns = function.nodes().filter(|node| node.op == Op::Return);
        match (slot, promise) {
            (_, Promise::NoReturn) => returns.next().is_none(),
            (Slot::Parameter(index), Promise::Returned) => {
                returns.all(|node| node.operands[..] == [function.parameter(index as usize)])
            }
            (Slot::Parameter(index), _) => {
                holds_of_pointer(promise, self.usage_where(|op| op == Op::Parameter(index)))
            }
            _ => holds_of_whole(promise, self.own_conduct()),
        }
    }

    fn own_conduct(&self) -> Conduct {
        let is_outside = |op| match op {
            Op::Parameter(_) | Op::Alloca { .. } => false,
            Op::Global(global) => !self.survey.module.globals[global].read_only,
            _ => true,
        };
        let calls = self.function.callees().map(|callee| self.callee_access(callee));
        Conduct {
            traits: self.traits,
            arguments: self.usage_where(|op| matches!(op, Op::Parameter(_))),
            others: calls.fold(self.usage_where(is_outside).access, Access::union),
        }
    }

    /// What a callee may do to memory that is not its arguments'.
    fn callee_access(&self, callee: FunctionId) -> Access {
        let (traits, mut access) = (self.survey.traits_of_call(callee), Access::empty());
        access.set(Access::READ, traits.contains(Traits::READS));
        access.set(Access::WRITE, traits.contains(Traits::WRITES));
        let promises = self.survey.module.functions[callee].annotations.promises();
        promises.fold(access, |access, (_, promise)| match *promise {
            Promise::Memory { others, .. } => access & others,
            _ => access,
        })
    }

    fn holds_of_instruction(&self, node: &Node, slot: Slot, promise: &Promise) -> bool {
        let usage = |position: u32| flow::operand_usage(&self.survey.module, node, position);
        let conduct = || {
            let pointers =
                (0..).zip(&node.operands).filter(|it| self.function[*it.1].ty == Type::Ptr);
            let arguments =
                pointers.map(|(position, _)| usage(position)).fold(Usage::NONE, Usage::and);
            let (traits, others) = match node.op {
                Op::Call(callee) => {
                    (self.survey.traits_of_call(callee), self.callee_access(callee))
                }
                Op::Ownership(_) => (Traits::empty(), Access::all()),
                _ if node.flags.contains(Flags::VOLATILE) => (Traits::VOLATILE, Access::empty()),
                op if op.is_terminator() => (self.traits, Access::all()),
                _ => (Traits::empty(), Access::empty()),
            };
            Conduct { traits, arguments, others }
        };
        match (slot, promise) {
            (_, Promise::Tail) => {
                let Conduct { arguments, others, .. } = conduct();
                let is_marker =
                    matches!(node.op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd));
                !is_marker && (arguments.access | others).is_empty() || self.hides_locals(node)
            }
            (Slot::Parameter(_), Promise::NoAlias) => {
                let Conduct { arguments, others, .. } = conduct();
                !(arguments.access | others).contains(Access::WRITE)
            }
            (Slot::Parameter(position), _) => holds_of_pointer(promise, usage(position)),
            _ => holds_of_whole(promise, conduct()),
        }
    }

    /// Whether a call cannot reach the function's allocas and `byval` parameters.
    fn hides_locals(&self, call: &Node) -> bool {
        let parameters = &self.function.signature.parameters;
        let is_local = |op| match op {
            Op::Parameter(index) => parameters[index as usize].attributes.byval.is_some(),
            _ => matches!(op, Op::Alloca { .. }),
        };
        let is_outside = |&operand: &Value| {
            let node = &self.function[operand];
            node.ty != Type::Ptr || !node.op.is_instruction() && !is_local(node.op)
        };
        let locals = self.locals.get_or_init(|| self.usage_where(is_local));
        let is_unused = locals.access.is_empty()
            && !locals.is_passed
            && !self.traits.contains(Traits::LIFETIMES);
        !locals.escapes && (is_unused || call.operands.iter().all(is_outside))
    }
}

fn holds_of_pointer(promise: &Promise, usage: Usage) -> bool {
    let access = if usage.escapes { Access::all() } else { usage.access };
    match *promise {
        Promise::Access(allowed) => allowed.contains(access),
        Promise::DeadOnReturn => !access.contains(Access::WRITE),
        Promise::NoAlias => access.is_empty(),
        Promise::Captures { result, elsewhere } => {
            let is_kept = usage.is_returned || usage.escapes;
            (!usage.escapes || elsewhere == Capture::ALL) && (!is_kept || result == Capture::ALL)
        }
        _ => false,
    }
}

fn holds_of_whole(promise: &Promise, Conduct { traits, arguments, others }: Conduct) -> bool {
    match *promise {
        Promise::WillReturn => {
            !traits.intersects(Traits::LOOPS | Traits::RECURSION | Traits::VOLATILE)
        }
        Promise::MustProgress => !traits.intersects(Traits::LOOPS | Traits::RECURSION),
        Promise::NoRecurse => !traits.contains(Traits::RECURSION),
        Promise::NoSync => !traits.contains(Traits::VOLATILE),
        Promise::Memory { arguments: allowed, others: elsewhere, .. } => {
            // An argument that escapes may come back as any pointer.
            let through =
                if arguments.escapes { arguments.access | others } else { arguments.access };
            !traits.contains(Traits::VOLATILE)
                && allowed.contains(through)
                && elsewhere.contains(others)
        }
        // The prover takes no function with vectors.
        Promise::VectorScale { .. } => true,
        _ => false,
    }
}
