//! What holds of each value on every path: its kind of ownership, and what it borrows from.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{OwnershipOp, fault};
use crate::graph::Graph;
use crate::validate::Violation;
use crate::{Block, Function, Op, Type, Types, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Trivial, or an aggregate that has none of its references yet.
    #[default]
    None,
    Owned,
    /// A borrow, a borrowing load or a reborrow, which has to be ended.
    Borrow,
    /// Taken out of borrowed values, or built from them.
    Derived,
}

pub type Values = SmallVec<[Value; 2]>;

/// A phi that is not trivial, and its operand on one edge.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub phi: Value,
    pub operand: Value,
}

pub struct Kinds<'a> {
    pub function: &'a Function,
    types: &'a Types,
    kinds: Vec<Kind>,
    /// For an aggregate under construction, the next member whose references it lacks.
    lacking: FxHashMap<Value, u32>,
    /// For each borrow, the values that must outlast it. A borrowing load has none.
    owners: FxHashMap<Value, Values>,
    transfers: FxHashMap<(Block, Block), SmallVec<[Transfer; 2]>>,
    /// The blocks that return, or have an instruction that gives or takes a reference.
    pub concerned: SecondaryMap<Block, bool>,
}

impl<'a> Kinds<'a> {
    pub fn new(function: &'a Function, types: &'a Types, graph: &Graph) -> Result<Self, Violation> {
        let mut kinds = Kinds {
            function,
            types,
            kinds: vec![Kind::None; function.value_capacity()],
            lacking: FxHashMap::default(),
            owners: FxHashMap::default(),
            transfers: FxHashMap::default(),
            concerned: SecondaryMap::with_capacity(function.block_capacity()),
        };
        for parameter in function.parameters() {
            if !kinds.is_trivial(parameter) {
                kinds.kinds[parameter.index()] = Kind::Owned;
            }
        }
        for &block in graph.order() {
            kinds.concerned[block] = function[function.terminator(block)].op == Op::Return;
            for value in function.instructions(block) {
                if !kinds.is_trivial(value) {
                    kinds.kinds[value.index()] = kinds.infer(value, block, graph)?;
                } else if function[value].operands.iter().all(|&used| kinds.is_trivial(used)) {
                    continue;
                }
                kinds.concerned[block] = true;
            }
        }
        kinds.find_owners_of_reborrows();
        Ok(kinds)
    }

    pub fn is_trivial(&self, value: Value) -> bool {
        self.types.is_trivial(self.function[value].ty)
    }

    pub fn of(&self, value: Value) -> Kind {
        self.kinds[value.index()]
    }

    /// Whether a value that is not trivial has all its references.
    pub fn is_complete(&self, value: Value) -> bool {
        self.of(value) != Kind::None && !self.lacking.contains_key(&value)
    }

    pub fn owners(&self, borrow: Value) -> &[Value] {
        match self.of(borrow) {
            Kind::Borrow => self.owners.get(&borrow).map_or(&[], |owners| owners),
            _ => &[],
        }
    }

    pub fn transfers(&self, from: Block, to: Block) -> &[Transfer] {
        self.transfers.get(&(from, to)).map_or(&[], |transfers| transfers)
    }

    /// The owned values or borrows that must be alive where a value is used.
    pub fn roots(&self, value: Value) -> Values {
        let (mut roots, mut pending): (Values, Values) = (smallvec![], smallvec![value]);
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            match self.of(value) {
                Kind::None => {}
                Kind::Owned | Kind::Borrow => roots.push(value),
                Kind::Derived if seen.insert(value) => {
                    pending.extend_from_slice(&self.function[value].operands);
                }
                Kind::Derived => {}
            }
        }
        roots
    }

    /// The kind of an instruction that is not trivial, once all that dominate it have theirs.
    fn infer(&mut self, value: Value, block: Block, graph: &Graph) -> Result<Kind, Violation> {
        let node = &self.function[value];
        Ok(match (node.op, &node.operands[..]) {
            (Op::Ownership(OwnershipOp::Borrow), &[owner]) => {
                self.owners.insert(value, self.roots(owner));
                Kind::Borrow
            }
            (Op::Ownership(OwnershipOp::LoadBorrow), _) => Kind::Borrow,
            (Op::Ownership(_) | Op::Call(_), _) => Kind::Owned,
            (Op::Phi, _) => {
                for (from, operand) in node.incoming() {
                    let transfer = Transfer { phi: value, operand };
                    self.transfers.entry((from, block)).or_default().push(transfer);
                }
                let earliest = node.incoming_from(graph.predecessors(block)[0]);
                match earliest.map(|operand| self.of(operand)) {
                    Some(Kind::Borrow | Kind::Derived) => Kind::Borrow,
                    _ => Kind::Owned,
                }
            }
            (Op::ExtractValue(index), &[aggregate]) if self.of(aggregate) == Kind::Owned => {
                let ty = self.function[aggregate].ty;
                if self.next_owned(ty, 0) != Some(index) || self.next_owned(ty, index + 1).is_some()
                {
                    return fault(value, "the other references of an owned aggregate leak");
                }
                Kind::Owned
            }
            (Op::ExtractValue(_), _) => Kind::Derived,
            (Op::InsertValue(index), &[aggregate, member]) => {
                self.infer_insertion(value, aggregate, index, member)?
            }
            (Op::Load { .. }, _) => {
                return fault(value, "a load of a reference must copy, borrow or take it");
            }
            _ => return fault(value, "this operation does not take references"),
        })
    }

    fn infer_insertion(
        &mut self,
        value: Value,
        aggregate: Value,
        index: u32,
        member: Value,
    ) -> Result<Kind, Violation> {
        let ty = self.function[value].ty;
        let mut lacking = match self.function[aggregate].op.is_constant() {
            true => self.next_owned(ty, 0),
            false => self.lacking.get(&aggregate).copied(),
        };
        if !self.is_trivial(member) {
            if lacking != Some(index) {
                return fault(value, "references must go into an aggregate once each, in order");
            }
            lacking = self.next_owned(ty, index + 1);
        }
        self.lacking.extend(lacking.map(|index| (value, index)));
        match (self.of(aggregate), self.of(member)) {
            (Kind::None, Kind::None) => Ok(Kind::None),
            (Kind::None | Kind::Owned, Kind::None | Kind::Owned) => Ok(Kind::Owned),
            (Kind::Owned, _) | (_, Kind::Owned) => {
                fault(value, "an aggregate has both owned and borrowed members")
            }
            _ => Ok(Kind::Derived),
        }
    }

    /// The first member from `start` on that is not trivial.
    fn next_owned(&self, ty: Type, start: u32) -> Option<u32> {
        let members = (start..).map_while(|index| self.types.member(ty, index.into()));
        (start..).zip(members).find(|(_, member)| !self.types.is_trivial(member.0)).map(|at| at.0)
    }

    /// A reborrow has the owners of all its operands. One that passes to a phi on the same edge
    /// goes by that phi's name.
    fn find_owners_of_reborrows(&mut self) {
        let mut reborrows = FxHashMap::<Value, SmallVec<[_; 2]>>::default();
        let mut new_names = FxHashMap::default();
        for (&edge, transfers) in &self.transfers {
            for &Transfer { phi, operand } in transfers {
                new_names.insert((edge, operand), phi);
                if self.of(phi) == Kind::Borrow {
                    reborrows.entry(operand).or_default().push((edge, phi));
                }
            }
        }
        let mut pending: Vec<(Value, Value)> = (reborrows.keys())
            .flat_map(|&borrow| self.owners(borrow).iter().map(move |&owner| (borrow, owner)))
            .collect();
        let mut known = FxHashSet::default();
        while let Some((borrow, owner)) = pending.pop() {
            for &(edge, phi) in reborrows.get(&borrow).into_iter().flatten() {
                let owner = new_names.get(&(edge, owner)).copied().unwrap_or(owner);
                if known.insert((phi, owner)) {
                    self.owners.entry(phi).or_default().push(owner);
                    pending.push((phi, owner));
                }
            }
        }
    }
}
