//! Whether a callee can tell two calls apart in every compilation.
//!
//! If it cannot, a compiler may make either in the other's place, so both must get the same reply.

use crate::event::Event;
use crate::outcome::{Address, Contents, Object, Scalar};

impl Event {
    /// `translated` says what an object of this event is in the other's module.
    pub(super) fn may_be(
        &self,
        other: &Event,
        translated: impl Fn(Object) -> Option<Object>,
    ) -> bool {
        let arguments_differ = |(&ours, &theirs): (&Scalar, &Scalar)| match (ours, theirs) {
            (Scalar::Bits { bits, defined }, Scalar::Bits { bits: others, defined: known }) => {
                (bits ^ others) & defined & known != 0
            }
            (Scalar::Address(ours), Scalar::Address(theirs)) => {
                // A compiler may merge constants, and lend any object for a local one.
                let are_buffers =
                    matches!((ours.object, theirs.object), (Object::Buffer(_), Object::Buffer(_)));
                are_buffers && ours != theirs || differ(self.bytes_at(ours), other.bytes_at(theirs))
            }
            // No object lies at a known address.
            (Scalar::Bits { defined, .. }, Scalar::Address(_))
            | (Scalar::Address(_), Scalar::Bits { defined, .. }) => defined as u32 == u32::MAX,
            _ => false,
        };
        let memory_differs = |contents: &Contents| {
            let theirs = translated(contents.object).filter(|it| !matches!(it, Object::Local(_)));
            differ(
                Some((contents, 0)),
                theirs.and_then(|object| other.bytes_at(Address { object, offset: 0 })),
            )
        };
        translated(self.callee) == Some(other.callee)
            && self.arguments.len() == other.arguments.len()
            && !self.arguments.iter().zip(&other.arguments).any(arguments_differ)
            && !self.seen.iter().any(|contents| memory_differs(contents))
    }

    fn bytes_at(&self, Address { object, offset }: Address) -> Option<(&Contents, u64)> {
        self.seen.iter().find(|contents| contents.object == object).map(|it| (&**it, offset))
    }
}

/// Whether some bit is specified in both and differs, from these offsets on.
fn differ(ours: Option<(&Contents, u64)>, theirs: Option<(&Contents, u64)>) -> bool {
    fn bytes((contents, offset): (&Contents, u64)) -> impl Iterator<Item = (&u8, &u8)> {
        contents.bytes.iter().zip(&contents.defined).skip(offset as usize)
    }
    let Some((ours, theirs)) = ours.zip(theirs) else { return false };
    !(std::ptr::eq(ours.0, theirs.0) && ours.1 == theirs.1)
        && bytes(ours)
            .zip(bytes(theirs))
            .any(|(own, other)| (own.0 ^ other.0) & own.1 & other.1 != 0)
}
