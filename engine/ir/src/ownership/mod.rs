//! Ownership of references.

mod op;

pub use op::{OwnershipOp, PAYLOAD_OFFSET};
pub(crate) use op::{PREFIX, TYPE_NAME};
