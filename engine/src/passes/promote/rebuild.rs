//! Rebuilds a matched address beside its access, since selection folds only within a block.
//!
//! The new steps have no flags: they add the same bytes in another order, and may pass outside the
//! object. They start from the same pointer, so an `inttoptr` is never taken apart.

use phizz_ir::{Node, Op, Position, Type, Value};

use super::Promoter;
use super::address::{Match, Mode, Purpose};
use crate::Rule;
use crate::uses::Use;

impl Promoter<'_, '_> {
    pub fn promote_address(&mut self, address: Use) {
        let mut found = self.match_address(address, Purpose::Promote);
        if found.mode.is_integer {
            found = self.match_address(address, Purpose::Rebuild);
        }
        let block = self.edits.block_of(address.user);
        if found.folded.iter().any(|&value| self.edits.block_of(value) != block) {
            self.rebuild(address, found);
        }
        self.commit();
    }

    /// Accesses come in order, so an earlier one of the same block may have done the work.
    fn rebuild(&mut self, address: Use, Match { mode, folded }: Match) {
        let old = self.operand(address.user, address.position);
        let key = (old, self.edits.block_of(address.user).expect("an access is never removed"));
        let known = self.rebuilt.get(&key).copied();
        let pointer = known.unwrap_or_else(|| self.build(&mode, Position::Before(address.user)));
        self.rebuilt.insert(key, pointer);
        self.edits.set_operand(address, pointer);
        self.edits.note(match known {
            Some(_) => Rule::RebuiltAddressReused,
            None if mode.index.is_some() => Rule::RebuiltIndexedAddress,
            None => Rule::RebuiltOffsetAddress,
        });
        for value in folded.into_iter().rev() {
            if self.edits.uses().count(value) == 0 && self.edits.block_of(value).is_some() {
                self.edits.remove(value);
            }
        }
    }

    fn build(&mut self, mode: &Mode, position: Position) -> Value {
        let base = mode.base.expect("the pointer is the base");
        let offset = (mode.offset != 0).then(|| self.edits.integer(Type::I64, mode.offset as u128));
        debug_assert!(matches!(mode.scale, 0 | 1 | 2 | 4 | 8 | 16));
        let steps = [(mode.index, Type::Int(8 * mode.scale as u16)), (offset, Type::I8)];
        steps.into_iter().fold(base, |pointer, (index, element)| {
            index.map_or(pointer, |index| {
                let node = Node::new(Op::ElementPointer(element), Type::Ptr, &[pointer, index]);
                self.edits.insert(node, position)
            })
        })
    }
}
