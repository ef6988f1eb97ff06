//! Rules out conjectures by running both functions on numbers.
//!
//! A wrong conjecture can make a right one fail its induction, so the wrong ones are best found
//! first. The runs are rough: memory and calls give arbitrary numbers. That can cost a proof, but
//! never give one.

use phizz_ir::semantics::BitVector;
use phizz_ir::{Block, Op, Sign, Type};
use rustc_hash::FxHashSet;
use strum::VariantArray;

use super::Side;
use super::phis::Conjecture;
use super::stretch::extended;
use super::undef::Undef;
use crate::Term;
use crate::objects::{Objects, object};
use crate::operations;
use crate::pair::Pair;
use crate::scalar::{self, Leaves, Scalar};

const RUNS: u64 = 6;
const BLOCKS_PER_RUN: u64 = 60;
const MOST_PHIS: usize = 64;

struct Run<'a> {
    sides: [Side<'a>; 2],
    objects: Objects<'a>,
    undef: Undef,
    seed: u64,
}

pub fn contradicted(pair: &Pair) -> FxHashSet<Conjecture> {
    let mut found = FxHashSet::default();
    for seed in 0..RUNS {
        crate::scope(|| {
            let sides = pair.functions().map(Side::new);
            Run { sides, objects: pair.objects(), undef: Undef::new(false), seed }.go(&mut found)
        });
    }
    found
}

impl Run<'_> {
    fn go(&mut self, found: &mut FxHashSet<Conjecture>) -> Option<()> {
        let functions = self.sides.each_ref().map(|side| side.function);
        for (side, function) in functions.iter().enumerate() {
            for (parameter, salt) in function.parameters().zip(0..) {
                self.sides[side].values[parameter] = self.arbitrary(function[parameter].ty, salt);
            }
        }
        let mut blocks = functions.map(|function| function.entry());
        for step in 0..BLOCKS_PER_RUN {
            blocks = [self.block(0, blocks[0], step)?, self.block(1, blocks[1], step)?];
            for phi in functions[1].phis(blocks[1]).take(MOST_PHIS) {
                let theirs = &self.sides[1].values[phi];
                for ours in functions[0].phis(blocks[0]).take(MOST_PHIS) {
                    let contradicts = |&&sign: &&Sign| {
                        let ours = extended(&self.sides[0].values[ours], theirs, sign);
                        let mut leaves = theirs.iter().zip(&ours);
                        leaves.any(|(theirs, ours)| {
                            theirs.has_type_of(ours) && theirs.refines(ours) == Term::FALSE
                        })
                    };
                    let signs = Sign::VARIANTS.iter().filter(contradicts);
                    found
                        .extend(signs.map(|&sign| Conjecture { phi, follows: Some((ours, sign)) }));
                }
            }
        }
        Some(())
    }

    /// Small numbers, of either sign in the later runs.
    fn arbitrary(&self, ty: Type, salt: u64) -> Leaves {
        let number = ((salt * 7 + self.seed * 5) % 23 + 3) as i128 - 3 * self.seed as i128;
        let types = &self.objects.module.types;
        scalar::leaves(types, ty, |ty| {
            let based_on = if ty == Type::Ptr { object(1 << 22) } else { Term::FALSE };
            Scalar::pointer(based_on, Term::constant(number as u128, types.bits(ty)))
        })
    }

    /// Runs a block, and the phis of the one that it leads to.
    fn block(&mut self, index: usize, block: Block, step: u64) -> Option<Block> {
        let function = self.sides[index].function;
        let mut selector = Term::TRUE;
        for value in function.instructions(block).filter(|&value| function[value].op != Op::Phi) {
            let operands = self.sides[index].operands(value, &mut self.objects, &mut self.undef);
            let node = &function[value];
            self.sides[index].values[value] = match node.op {
                op if operations::is_pure(op) => {
                    operations::compute(&self.objects, function, node, &operands).value
                }
                Op::Freeze => {
                    operands[0].iter().map(|leaf| Scalar::pointer(leaf.object, leaf.bits)).collect()
                }
                _ => self.arbitrary(node.ty, step),
            };
            if matches!(node.op, Op::Branch | Op::Switch) {
                selector = Some(operands[0][0]).filter(|leaf| leaf.poison != Term::TRUE)?.bits;
            }
        }
        let (next, _) =
            *operations::edges(function, &function[function.terminator(block)], selector)
                .first()?;
        let side = &mut self.sides[index];
        let incoming = |phi| {
            Some((
                phi,
                side.get(function[phi].incoming_from(block)?, &mut self.objects, &mut self.undef),
            ))
        };
        for (phi, value) in function.phis(next).filter_map(incoming).collect::<Vec<_>>() {
            side.values[phi] = value;
        }
        Some(next)
    }
}
