//! Counts how many programs compute with floats, and how much of their outcomes is compared.
//!
//! An outcome is the result, and each byte of memory that the call changes. A byte that ends as it
//! began is left out, since it would only flatter the figure. A bit is compared if the reference fixes
//! it, or if it is part of an address or of a value that must be in a small set. The payload of a NaN
//! and the padding of a struct are not.

use phizz_ir::outcome::{Contents, Object, Scalar, Trial};
use phizz_ir::reference::Interpreter;
use phizz_ir::{Node, Op};

use crate::case::Case;

#[derive(Clone, Copy, Debug, Default)]
pub struct FloatCensus {
    pub programs: u64,
    /// Those that add, subtract, multiply or divide floats. The other counts are of these alone.
    pub float_programs: u64,
    pub outcome_bits: u64,
    pub compared_bits: u64,
}

impl FloatCensus {
    pub fn add(&mut self, case: &Case) {
        self.programs += 1;
        if !case.module.functions.values().any(|function| function.nodes().any(is_arithmetic)) {
            return;
        }
        self.float_programs += 1;
        let mut interpreter =
            Interpreter::new(&case.module).with_vector_length(case.headers.vector_length);
        let types = &case.module.types;
        let scalars = types.scalars(case.module.functions[case.entry].signature.result.ty);
        for Trial { input, expected } in &case.trials {
            for (&ty, scalar) in scalars.iter().cycle().zip(&expected.result) {
                self.outcome_bits += u64::from(types.bits(ty));
                self.compared_bits += u64::from(match scalar {
                    Scalar::Bits { defined, .. } => defined.count_ones(),
                    Scalar::Address(_) => types.bits(ty),
                    Scalar::Poison => 0,
                });
            }
            for contents in &expected.written {
                let initial = match contents.object {
                    Object::Buffer(id) => Some(Contents::of_buffer(input, id, types.layout())),
                    Object::Global(global) => interpreter.initial_contents(global).ok(),
                    Object::Local(_) => None,
                };
                self.add_memory(contents, initial.as_ref(), types.layout().pointer_bytes());
            }
        }
    }

    fn add_memory(&mut self, last: &Contents, initial: Option<&Contents>, pointer_bytes: u64) {
        let mut compared = last.defined.clone();
        let addresses = last.addresses.iter().map(|&(at, _)| (at, pointer_bytes));
        let sets = last.alternatives.iter().filter(|(_, set)| set.nan.is_none());
        for (at, size) in addresses.chain(sets.map(|&(at, set)| (at, (set.width / 8).into()))) {
            compared[at as usize..][..size as usize].fill(u8::MAX);
        }
        let state = |contents: &Contents, at: usize| (contents.bytes[at], contents.defined[at]);
        for (at, bits) in compared.into_iter().enumerate() {
            if initial.is_none_or(|initial| state(initial, at) != state(last, at)) {
                self.outcome_bits += 8;
                self.compared_bits += u64::from(bits.count_ones());
            }
        }
    }

    pub fn float_share(&self) -> f64 {
        self.float_programs as f64 / self.programs as f64
    }

    pub fn compared_share(&self) -> f64 {
        self.compared_bits as f64 / self.outcome_bits as f64
    }
}

fn is_arithmetic(node: &Node) -> bool {
    use phizz_ir::float::FloatOp::{FAdd, FDiv, FMul, FMulAdd, FSub, Fma};
    matches!(node.op, Op::Float(FAdd | FSub | FMul | FDiv | Fma | FMulAdd))
}
