//! Extension promotion: moves `sext` and `zext` towards their sources, so that they fold into loads
//! or uncover address arithmetic.
//!
//! `step` knows which moves are legal. `loads`, `chains` and `address` try them inside a
//! transaction, and undo those that do not pay. Each extension and each access is visited once, and
//! a visit does a bounded amount of work, so the pass takes linear time.

mod address;
mod chains;
mod costs;
mod loads;
mod rebuild;
mod step;
#[cfg(test)]
mod tests;
mod transaction;

use cranelift_entity::EntityRef;
use phizz_ir::graph::Graph;
use phizz_ir::{BinaryOp, Block, CastOp, Function, Module, Op, Types, Value};
use rustc_hash::FxHashMap;

use self::address::address_position;
use self::chains::Root;
pub use self::costs::Costs;
use self::step::extension_sign;
use self::transaction::{Point, Transaction};
use super::rewrite::remove_unreachable_blocks;
use crate::layout::width;
use crate::uses::Use;
use crate::{Context, Error, Rule};

/// No step redirects, and no question inspects, more uses of one value than this.
const MOST_USES: usize = 64;

struct Promoter<'a, 'c> {
    edits: Transaction<'a>,
    types: &'a Types,
    costs: &'static Costs,
    context: &'a mut Context<'c>,
    roots: FxHashMap<Value, Root>,
    /// The copy of an address in a block.
    rebuilt: FxHashMap<(Value, Block), Value>,
    /// What the current search or match may still spend.
    fuel: u32,
    changed: bool,
}

enum Visit {
    Extension { value: Value, may_reach_load: bool },
    Address(Use),
}

pub fn promote(module: &mut Module, context: &mut Context) -> Result<bool, Error> {
    module.functions.values_mut().try_fold(false, |changed, function| {
        Ok(promote_function(function, &module.types, context)? | changed)
    })
}

fn promote_function(
    function: &mut Function,
    types: &Types,
    context: &mut Context,
) -> Result<bool, Error> {
    let graph = Graph::of(function);
    // Unreachable code may use its own result, which no step expects.
    let pruned = remove_unreachable_blocks(function, &graph, context);
    let visits = plan_visits(function, &graph);
    if visits.is_empty() {
        return Ok(pruned);
    }
    let mut promoter = Promoter::new(function, types, context);
    for visit in visits {
        match visit {
            Visit::Extension { value, .. } if promoter.edits.block_of(value).is_none() => {}
            Visit::Extension { value, may_reach_load } => {
                promoter.promote_extension(value, may_reach_load)
            }
            Visit::Address(address) => promoter.promote_address(address),
        }
        if !promoter.edits.is_intact() && promoter.context.options.is_checked {
            let message = format!("a rollback did not restore @{}", promoter.edits.name);
            return Err(promoter.context.broken(message));
        }
    }
    promoter.merge_chains(&graph);
    Ok(pruned || promoter.changed)
}

/// The extensions and computed addresses, with each definition before its uses.
fn plan_visits(function: &Function, graph: &Graph) -> Vec<Visit> {
    use BinaryOp::*;
    let mut follows_load = vec![false; function.value_capacity()];
    let mut visits = Vec::with_capacity(function.value_capacity() / 4);
    for value in graph.order().iter().flat_map(|&block| function.instructions(block)) {
        let node = &function[value];
        let may_reach_load = match node.op {
            Op::Load { .. } => true,
            Op::Binary(Add | Sub | Mul) if node.flags.is_empty() => false,
            Op::Binary(Add | Sub | Mul | Shl | LShr | And | Or | Xor)
            | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => {
                node.operands.iter().any(|operand| follows_load[operand.index()])
            }
            _ => false,
        };
        follows_load[value.index()] = may_reach_load;
        if extension_sign(node).is_some() {
            visits.push(Visit::Extension { value, may_reach_load });
        } else if let Some(position) = address_position(node.op)
            && let Op::ElementPointer(_) | Op::Cast(_) = function[node.operands[position]].op
        {
            visits.push(Visit::Address(Use { user: value, position }));
        }
    }
    visits
}

impl<'a, 'c> Promoter<'a, 'c> {
    fn new(function: &'a mut Function, types: &'a Types, context: &'a mut Context<'c>) -> Self {
        Promoter {
            edits: Transaction::new(function, context.options.planted),
            types,
            costs: Costs::of(context.options.target),
            context,
            roots: FxHashMap::default(),
            rebuilt: FxHashMap::default(),
            fuel: 0,
            changed: false,
        }
    }

    fn operand(&self, user: Value, position: usize) -> Value {
        self.edits[user].operands[position]
    }

    fn bits(&self, value: Value) -> u32 {
        width(self.edits[value].ty)
    }

    fn spend_fuel(&mut self) -> bool {
        let has_fuel = self.fuel > 0;
        self.fuel -= u32::from(has_fuel);
        has_fuel
    }

    /// Every edit comes with a rule.
    fn commit(&mut self) {
        for rule in self.edits.commit() {
            self.context.count(rule);
            self.changed = true;
        }
    }

    fn roll_back(&mut self, point: Point, reason: Rule) {
        if self.edits.roll_back(point) {
            self.context.count(reason);
        }
    }
}
