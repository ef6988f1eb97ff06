//! What the architecture says of each destructive instruction, by its mnemonic and operands.
//!
//! Floating-point operands may be exchanged although that can change a NaN's payload, which the IR
//! leaves open.

use phizz_engine::destructive::Opcode;
use phizz_ir::semantics::BitVector;
use phizz_ir::vector::LaneForm;
use phizz_verify::Term;

const COMMUTATIVE: [&str; 21] = [
    "add", "mul", "smulh", "umulh", "smax", "smin", "umax", "umin", "sabd", "uabd", "and", "orr",
    "eor", "fadd", "fmul", "fmulx", "fmax", "fmin", "fmaxnm", "fminnm", "fabd",
];

/// Each first instruction computes what the second does, from its operands in another order.
const REVERSALS: [[&str; 2]; 14] = [
    ["subr", "sub"],
    ["sdivr", "sdiv"],
    ["udivr", "udiv"],
    ["fsubr", "fsub"],
    ["fdivr", "fdiv"],
    ["lslr", "lsl"],
    ["lsrr", "lsr"],
    ["asrr", "asr"],
    ["mad", "mla"],
    ["msb", "mls"],
    ["fmad", "fmla"],
    ["fmsb", "fmls"],
    ["fnmad", "fnmla"],
    ["fnmsb", "fnmls"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Unary,
    Binary,
    Wide,
    Pairwise,
    Ternary,
    Immediate,
    Unpredicated,
    Window,
}

impl Form {
    /// Besides the register that it overwrites.
    pub fn other_sources(self) -> usize {
        match self {
            Form::Immediate | Form::Unpredicated => 0,
            Form::Ternary => 2,
            _ => 1,
        }
    }

    pub fn is_predicated(self) -> bool {
        !matches!(self, Form::Unpredicated | Form::Window)
    }

    pub fn takes_predicated_prefix(self) -> bool {
        self.is_predicated() && self != Form::Pairwise
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub form: Form,
    /// The number of its unknown function.
    function: u8,
    is_reversed: bool,
    commutes: bool,
}

impl Meaning {
    /// That of an opcode, and that of the instruction which the engine emits as its reversal.
    pub fn of(opcode: Opcode) -> (Meaning, Option<Meaning>) {
        let form = match opcode {
            Opcode::Lanes(op) => match op.form() {
                LaneForm::Unary => Form::Unary,
                LaneForm::Binary => Form::Binary,
                LaneForm::Wide => Form::Wide,
                LaneForm::Immediate => Form::Immediate,
                LaneForm::Pairwise => Form::Pairwise,
                LaneForm::Ternary => Form::Ternary,
            },
            Opcode::Immediate(_) => Form::Immediate,
            Opcode::Unpredicated(_) | Opcode::Saturating { .. } => Form::Unpredicated,
            Opcode::Window => Form::Window,
        };
        let base = |mnemonic| {
            REVERSALS.iter().find(|pair| pair[0] == mnemonic).map_or(mnemonic, |pair| pair[1])
        };
        let meaning = |mnemonic| Meaning {
            form,
            function: (base(mnemonic) != base(opcode.mnemonic())).into(),
            is_reversed: base(mnemonic) != mnemonic,
            commutes: form == Form::Binary && COMMUTATIVE.contains(&mnemonic),
        };
        (meaning(opcode.mnemonic()), opcode.reversed().map(|(mnemonic, _)| meaning(mnemonic)))
    }

    /// Each lane's result if it is active. `own` is the register that the instruction overwrites.
    pub fn compute(self, own: &[Term], others: &[&[Term]]) -> Vec<Term> {
        let bits = own[0].width();
        let apply = |left, right| Term::apply(self.function, bits, [left, right]);
        let result = |lane: usize| match self.form {
            Form::Unary => apply(others[0][lane], Term::FALSE),
            Form::Immediate | Form::Unpredicated => apply(own[lane], Term::FALSE),
            Form::Binary if self.is_reversed => apply(others[0][lane], own[lane]),
            Form::Binary if self.commutes => {
                apply(unordered(own[lane], others[0][lane]), Term::FALSE)
            }
            Form::Binary => apply(own[lane], others[0][lane]),
            Form::Wide => {
                let beside = others[0].chunks(64 / bits as usize).nth(lane * bits as usize / 64);
                apply(own[lane], joined(beside.expect("the lane is in the register")))
            }
            Form::Pairwise if lane.is_multiple_of(2) => apply(own[lane], own[lane + 1]),
            Form::Pairwise => apply(others[0][lane - 1], others[0][lane]),
            // The addend, then the factors.
            Form::Ternary if self.is_reversed => {
                apply(others[1][lane], unordered(own[lane], others[0][lane]))
            }
            Form::Ternary => apply(own[lane], unordered(others[0][lane], others[1][lane])),
            Form::Window => Term::apply(lane as u8, bits, [joined(own), joined(others[0])]),
        };
        (0..own.len()).map(result).collect()
    }
}

/// The same for both orders of two values, and different for any other two.
fn unordered(first: Term, second: Term) -> Term {
    first.at_most(second).choose(first.concat(second), second.concat(first))
}

fn joined(lanes: &[Term]) -> Term {
    lanes.iter().copied().reduce(|low, high| high.concat(low)).expect("there is a lane")
}
