//! Brings pieces of stored values to the loads that want them.
//!
//! A store consumes its value, so a piece is taken out before each store that supplies it. The
//! results are the definitions of one variable, which all the loads of that piece share.

use phizz_ir::ownership::OwnershipOp;
use phizz_ir::{Block, Builder, Node, Op, Position, Type, Value};
use rustc_hash::FxHashMap;

use super::Optimiser;
use super::available::{Supply, path_to};
use super::balance::Lifetimes;
use super::flow::{Point, latest};
use super::rebuild::Part;
use super::uses::{Access, Pointer, Role};
use crate::ssa::Reaching;
use crate::{Error, Fault, Rule, Switch};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    supply: Supply,
    ty: Type,
    /// Where it lies in the allocation.
    offset: u64,
}

pub struct Request {
    piece: Piece,
    load: Access,
    /// Stands for the piece until that is made.
    placeholder: Value,
}

/// A write, with the value that it supplies.
pub type Store = (Value, Access);

/// One piece, and what has been made of it so far.
struct Variable<'a> {
    piece: Piece,
    stores: &'a [Store],
    at_stores: FxHashMap<usize, Value>,
    phis: FxHashMap<Block, Value>,
    /// `None` for a trivial piece.
    lifetimes: Option<Lifetimes>,
}

impl Optimiser<'_, '_> {
    /// A piece of a stored value, for use at a load. If it is owned, it must not be consumed.
    pub(super) fn piece(&mut self, load: &Access, part: Part, supply: Supply) -> Value {
        let Node { op, ty: stored, .. } = self.function[supply.value];
        let piece = Piece { supply, ty: part.ty, offset: part.offset };
        let outlasts_store = stored != Type::Void && self.types.is_trivial(stored);
        match op {
            _ if outlasts_store && stored == part.ty => supply.value,
            Op::Zero => self.function.zero(part.ty),
            Op::Undef | Op::Poison => self.function.constant(op, part.ty),
            _ if outlasts_store && !self.context.options.is_enabled(Switch::ExtractAtStore)
                || stored.is_aggregate()
                    && stored != part.ty
                    && self.types.is_trivial(part.ty)
                    && self.context.is_planted(Fault::MemExtractAfterConsume) =>
            {
                self.extract(piece, Position::Before(load.instruction))
            }
            _ => {
                let placeholder = self.function.create(Node::new(Op::Phi, part.ty, &[]));
                self.requests.push(Request { piece, load: *load, placeholder });
                placeholder
            }
        }
    }

    /// The writes that supply values, by value and then in order.
    pub(super) fn stores(&self, accesses: &[Access]) -> Vec<Store> {
        let supplied = |access: &Access| match access.role {
            Role::Store => Some((self.function[access.instruction].operands[0], *access)),
            Role::CopyInto => Some((access.instruction, *access)),
            _ => None,
        };
        let mut stores: Vec<_> = accesses.iter().filter_map(supplied).collect();
        stores.sort_by_key(|&(value, _)| value);
        stores
    }

    pub(super) fn supply_requests(&mut self, accesses: &[Access]) -> Result<(), Error> {
        if self.requests.is_empty() {
            return Ok(());
        }
        let (mut requests, stores) = (std::mem::take(&mut self.requests), self.stores(accesses));
        let empties = |access: &&Access| matches!(access.role, Role::Take(_) | Role::Destroy(_));
        let takes: Vec<Access> = accesses.iter().filter(empties).copied().collect();
        requests.sort_by_key(|request| request.piece);
        for requests in requests.chunk_by(|left, right| left.piece == right.piece) {
            let piece = requests[0].piece;
            let stores = &stores[stores.partition_point(|store| store.0 < piece.supply.value)..];
            let mut variable = Variable {
                piece,
                stores: &stores[..stores.partition_point(|store| store.0 == piece.supply.value)],
                at_stores: FxHashMap::default(),
                phis: FxHashMap::default(),
                lifetimes: (!self.types.is_trivial(piece.ty)).then(Lifetimes::default),
            };
            self.connect(&mut variable, requests);
            if let Some(lifetimes) = variable.lifetimes {
                let bytes = piece.offset..piece.offset + self.types.size(piece.ty);
                self.end_lifetimes(lifetimes, &takes, bytes)?;
            }
        }
        Ok(())
    }

    /// Gives each load the definition that reaches it.
    fn connect(&mut self, variable: &mut Variable, requests: &[Request]) {
        let stores = variable.stores;
        // A store that has no rival dominates every load that it supplies.
        let nearby = |point: Point| match stores {
            [_] => Some(0),
            _ => latest(stores, point, |store| store.1.point),
        };
        let points = requests.iter().map(|request| request.load.point);
        let mut exposed = points.filter(|&point| nearby(point).is_none()).peekable();
        if exposed.peek().is_some() {
            let defining = stores.iter().map(|store| store.1.point.block);
            self.updater.solve(defining, exposed.map(|point| point.block));
            self.insert_phis(variable);
        }
        for Request { load, placeholder, .. } in requests {
            let value = match nearby(load.point) {
                Some(store) => self.at_store(variable, store),
                None if self.context.is_planted(Fault::MemUpdaterReadsBlockEnd) => {
                    self.definition(variable, self.updater.on_exit(load.point.block))
                }
                // The block may hold a later store.
                None => self.definition(variable, self.updater.on_entry(load.point.block)),
            };
            self.replacements.rename(*placeholder, value);
            if let Some(lifetimes) = &mut variable.lifetimes {
                lifetimes.add_use(value, load.point, Some(load.instruction));
            }
        }
    }

    fn insert_phis(&mut self, variable: &mut Variable) {
        let (flow, blocks) = (self.flow, self.updater.phis().collect::<Vec<_>>());
        for &block in &blocks {
            let mut builder = Builder::new(self.function, Position::Start(block));
            let phi = builder.instruction(Op::Phi, variable.piece.ty, &[]);
            variable.phis.insert(block, phi);
            variable.lifetimes.iter_mut().for_each(|all| all.define(phi, flow.start(block)));
            self.context.count(Rule::MemoptPhi);
        }
        for block in blocks {
            for &from in flow.graph.predecessors(block) {
                let mut value = self.definition(variable, self.updater.on_exit(from));
                if let Some(lifetimes) = &mut variable.lifetimes {
                    value = self.pass_on_edge(lifetimes, value, from, block);
                }
                self.function[variable.phis[&block]].add_incoming(from, value);
            }
        }
    }

    fn definition(&mut self, variable: &mut Variable, reaching: Reaching) -> Value {
        match reaching {
            Reaching::Phi(block) => variable.phis[&block],
            Reaching::Definition(block) => {
                let last = latest(variable.stores, self.flow.end(block), |store| store.1.point);
                self.at_store(variable, last.expect("the block has a store"))
            }
        }
    }

    fn at_store(&mut self, variable: &mut Variable, index: usize) -> Value {
        if let Some(&known) = variable.at_stores.get(&index) {
            return known;
        }
        let store = &variable.stores[index].1;
        let value = match store.role {
            Role::CopyInto => self.load_from_original(variable.piece, store),
            _ => {
                self.context.count(Rule::MemoptExtractAtStore);
                self.extract(variable.piece, Position::Before(store.instruction))
            }
        };
        variable.at_stores.insert(index, value);
        variable.lifetimes.iter_mut().for_each(|lifetimes| lifetimes.define(value, store.point));
        value
    }

    /// Takes a piece out of its value without consuming that. The result is trivial or owned.
    fn extract(&mut self, Piece { supply, ty, .. }: Piece, position: Position) -> Value {
        let stored = self.function[supply.value].ty;
        let path = path_to(self.types, stored, supply.offset, ty).expect("the value has the piece");
        let borrow = (!path.is_empty() && !self.types.is_trivial(stored))
            .then(|| self.ownership(OwnershipOp::Borrow, supply.value, position));
        let mut builder = Builder::new(self.function, position);
        let mut value = path.iter().fold(borrow.unwrap_or(supply.value), |outer, &(index, ty)| {
            builder.instruction(Op::ExtractValue(index), ty, &[outer])
        });
        if !self.types.is_trivial(ty) {
            value = self.ownership(OwnershipOp::Copy, value, position);
            self.context.count(Rule::MemoptCopyAtStore);
        }
        if let Some(borrow) = borrow {
            self.ownership(OwnershipOp::EndBorrow, borrow, position);
            self.context.count(Rule::MemoptBorrowAtStore);
        }
        value
    }

    /// Splits one piece off a memory copy. The copy stays, for the sake of the other bytes.
    fn load_from_original(&mut self, Piece { supply, ty, .. }: Piece, copy: &Access) -> Value {
        self.context.count(Rule::MemoptSplitCopy);
        let source = self.function[copy.instruction].operands[1];
        let mut builder = Builder::new(self.function, Position::Before(copy.instruction));
        let address = builder.offset(source, supply.offset as i64);
        let load = builder.load(ty, address, 1);
        if let Some(Pointer { allocation, offset }) = self.uses.pointer(source) {
            let original = &mut self.uses.allocations[allocation];
            // Its accesses are gone once it has had its turn.
            self.is_unfinished |= original.accesses.is_empty();
            original.addresses.extend((address != source).then_some(address));
            let offset = offset.map(|offset| offset.wrapping_add(supply.offset));
            let (point, size) =
                (Point { step: copy.point.step - 1, ..copy.point }, self.types.store_size(ty));
            self.uses.add_access(
                Pointer { allocation, offset },
                load,
                point,
                Role::Load(ty),
                Some(size),
            );
        }
        load
    }
}
