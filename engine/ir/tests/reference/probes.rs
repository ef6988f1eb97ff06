//! What the reference makes of a machine's answers for targets' intrinsics.

use std::fmt;
use std::sync::Arc;

use phizz_ir::opaque::{IntrinsicOracle, Probe, Unanswered};

/// A machine with a few instructions, each on two operands of two lanes.
#[derive(Debug)]
struct Toy;

impl fmt::Display for Toy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a toy")
    }
}

impl IntrinsicOracle for Toy {
    fn run(&self, probe: &Probe, _: u32, lanes: &[u128]) -> Result<Vec<u128>, Unanswered> {
        let each = |op: fn(u128, u128) -> u128| {
            Vec::from_iter((0..2).map(|at| op(lanes[at], lanes[2 + at])))
        };
        Ok(match &*probe.stem {
            "llvm.x86.toy.and" => each(|left, right| left & right),
            "llvm.x86.toy.equal" => each(|left, right| (left == right).into()),
            "llvm.x86.toy.least" => each(|left, right| (left as i8).min(right as i8) as u8 as u128),
            "llvm.x86.toy.second" | "llvm.x86.toy.blend" | "llvm.aarch64.sve.second.u" => {
                each(|_, right| right)
            }
            "llvm.aarch64.neon.uaddv" => vec![lanes.iter().sum()],
            "llvm.x86.toy.literal" if probe.passed().count() == 1 => lanes.to_vec(),
            _ => return Err(Unanswered::Uncompiled),
        })
    }
}

#[test]
fn only_what_llvm_promises_of_an_answer_is_compared() {
    let text = include_str!("probes.txt");
    let mut program = phizz_ir::text::parse(text).unwrap();
    program.module.consult(Some(Arc::new(Toy)));
    super::check_program(text, program);
}
