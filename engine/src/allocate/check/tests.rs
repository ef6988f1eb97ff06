//! Plants faults in right allocations, and expects the checker to name each.

use phizz_ir::text::parse;
use strum::VariantArray;

use super::{Checker, check};
use crate::allocate::{Bank, Flow, allocate};
use crate::machine::{Class, Function, Instruction, Kind, Register, Role, Storage, Width};
use crate::select::select;
use crate::targets::x86_64::X86_64;
use crate::{Context, Isa, Options, Stage, Trace};

/// With four registers it has spills, a call, fixed registers, a constant and a cycle of phis.
const PROGRAM: &str = include_str!("pressure.ll");

struct Allocation {
    original: Function,
    allocated: Function,
    flow: Flow,
    banks: Vec<Bank>,
}

impl Allocation {
    fn new() -> Allocation {
        let module = parse(PROGRAM).expect("the program is valid").module;
        let source = &module.functions[module.function_named("f").expect("it has @f")];
        let (options, trace) = (&Options::new(Isa::X86_64), &mut Trace::default());
        let context = &mut Context { options, trace };
        let original = select::<X86_64>(&module, source, context).function;
        let convention = Isa::X86_64.convention();
        let banks: Vec<_> =
            Class::VARIANTS.iter().map(|&class| convention.bank(class, 4)).collect();
        let (mut allocated, flow) = (original.clone(), Flow::new(&original));
        allocate("f", Stage::Select, &mut allocated, &flow, &banks, context)
            .expect("the checker accepts it");
        Allocation { original, allocated, flow, banks }
    }

    /// It must be the same if every block has an agenda.
    fn verdict(&self, allocated: &Function) -> Result<(), String> {
        let verdict = check(&self.original, allocated, &self.flow.graph, &self.banks);
        let by_agenda =
            Checker::new(&self.original, allocated, &self.banks).run(&self.flow.graph, 0);
        assert_eq!(by_agenda, verdict);
        verdict
    }

    /// The checker's verdicts on each place where `plant` changes a block at that position.
    fn verdicts(
        &self,
        plant: impl Fn(&Function, &mut Vec<Instruction>, usize) -> bool,
    ) -> Vec<Result<(), String>> {
        let mut verdicts = Vec::new();
        for (block, data) in &self.allocated.blocks {
            for position in 0..data.instructions.len() {
                let mut faulty = self.allocated.clone();
                if plant(&self.allocated, &mut faulty.blocks[block].instructions, position) {
                    verdicts.push(self.verdict(&faulty));
                }
            }
        }
        assert!(!verdicts.is_empty(), "the program has no place for this fault");
        verdicts
    }
}

/// Every planting is rejected, and at least one with this message.
#[track_caller]
fn assert_rejected(message: &str, plant: impl Fn(&Function, &mut Vec<Instruction>, usize) -> bool) {
    let messages: Vec<_> = Allocation::new()
        .verdicts(plant)
        .into_iter()
        .map(|verdict| verdict.expect_err("a fault passed"))
        .collect();
    assert!(messages.iter().any(|actual| actual.starts_with(message)), "{messages:#?}");
}

fn general(number: u8) -> Register {
    Register::physical(Class::General, number)
}

#[test]
fn an_agenda_changes_no_verdict_on_any_operand_in_any_other_place() {
    let allocation = Allocation::new();
    assert_eq!(allocation.verdict(&allocation.allocated), Ok(()));
    let registers = allocation.banks[0].allocatable.numbers().map(general);
    for place in registers.chain(allocation.allocated.slots.iter().copied()) {
        for index in 0..3 {
            let verdicts = allocation.verdicts(|_, code, at| {
                code[at].operands.get_mut(index).map(|operand| operand.register = place).is_some()
            });
            assert!(verdicts.iter().any(Result::is_err));
        }
    }
}

#[test]
fn a_missing_move_or_swap() {
    for (kind, message) in
        [(Kind::Move, "a result overwrites"), (Kind::Swap, "a location is read before")]
    {
        assert_rejected(message, |_, code, at| {
            code[at].kind == kind && code.remove(at).kind == kind
        });
    }
}

#[test]
fn a_missing_store() {
    assert_rejected("an operation with an effect is missing", |_, code, at| {
        let is_store = matches!(code[at].kind, Kind::Operation(_))
            && code[at].results().next().is_none()
            && at + 1 < code.len();
        is_store && !code.remove(at).operands.is_empty()
    });
}

#[test]
fn a_repeated_operation() {
    assert_rejected("", |_, code, at| {
        code.insert(at, code[at].clone());
        matches!(code[at].kind, Kind::Operation(_))
    });
}

#[test]
fn a_recomputed_load() {
    assert_rejected("an operation that cannot be repeated", |function, code, at| {
        let Kind::Operation(operation) = code[at].kind else { return false };
        code.insert(at, Instruction { kind: Kind::Recompute(operation), ..code[at].clone() });
        !function.operations[operation].pure && at + 2 < code.len()
    });
}

#[test]
fn a_reload_of_the_wrong_slot() {
    assert_rejected("a result", |function, code, at| {
        let [_, source] = &mut code[at].operands[..] else { return false };
        let Some(index) = function.slots.iter().position(|&slot| slot == source.register) else {
            return false;
        };
        source.register = function.slots[(index + 1) % function.slots.len()];
        true
    });
}

#[test]
fn the_wrong_constant() {
    assert_rejected("a location holds the wrong constant", |function, code, at| {
        let Some(source) =
            code[at].operands.iter_mut().find(|operand| function.is_constant(operand.register))
        else {
            return false;
        };
        let other = function
            .registers
            .keys()
            .find(|&other| function.is_constant(other) && other != source.register);
        source.register = other.expect("there are several constants");
        true
    });
}

#[test]
fn a_narrow_move_of_a_wide_value() {
    assert_rejected("a move is narrower than its value", |_, code, at| {
        code[at].kind == Kind::Move
            && std::mem::replace(&mut code[at].operands[0].width, Width::Word) == Width::Wide
    });
}

#[test]
fn a_value_left_in_a_clobbered_register() {
    assert_rejected("a live value is clobbered", |function, code, at| {
        if function.effects(&code[at]).clobbers[0].is_empty() {
            return false;
        }
        // Parks the callee-saved rbx in r11 for the length of the call.
        let swap = Instruction {
            kind: Kind::Swap,
            ..Instruction::copy(general(3), general(11), Width::Word)
        };
        code.insert(at + 1, swap.clone());
        code.insert(at, swap);
        true
    });
}

#[test]
fn a_result_in_the_register_of_an_across_input() {
    assert_rejected("two operands that must differ", |_, code, at| {
        let Some(across) = code[at].inputs().find(|input| input.role == Role::Across).copied()
        else {
            return false;
        };
        code[at].operands[0].register = across.register;
        true
    });
}

#[test]
fn an_operand_outside_the_bank() {
    let replace_first = |register: Register| {
        move |_: &Function, code: &mut Vec<Instruction>, at: usize| {
            let is_operation = matches!(code[at].kind, Kind::Operation(_));
            code[at]
                .operands
                .first_mut()
                .filter(|_| is_operation)
                .map(|operand| operand.register = register)
                .is_some()
        }
    };
    assert_rejected("a reserved register is used", replace_first(general(4)));
    assert_rejected("a fixed register changed", replace_first(general(4)));
    assert_rejected(
        "an operand is not in a register of its class",
        replace_first(Register::physical(Class::Vector, 15)),
    );
}

#[test]
fn a_virtual_register_in_a_move() {
    assert_rejected("a virtual register is left", |function, code, at| {
        let left = function
            .registers
            .keys()
            .find(|&register| function.storage(register) == Storage::Virtual);
        code[at].kind == Kind::Move
            && left.map(|left| code[at].operands[1].register = left).is_some()
    });
}
