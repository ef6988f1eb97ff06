//! Functions that a program leaves to whoever calls it.

use crate::{Access, Argument, CallError};

/// Plays the functions at some of an image's import addresses, under the C convention.
pub trait Environment {
    /// A call starts, or starts again.
    fn start(&mut self) {}

    /// `None` leaves the function at this address to the executor's library.
    fn serve(
        &mut self,
        _address: u64,
        _callee: &mut dyn CalleeView,
    ) -> Result<Option<Exit>, CallError> {
        Ok(None)
    }
}

/// Plays none.
impl Environment for () {}

/// The machine as a function finds it.
pub trait CalleeView {
    /// The next argument, which is an integer or a pointer of this width, with all of its last word.
    fn argument(&mut self, bits: u32) -> Result<u64, CallError>;

    /// Goes back to the first argument.
    fn rewind(&mut self);

    fn bytes(&mut self, address: u64, length: u64, access: Access) -> Result<&mut [u8], CallError>;
}

/// How a function of the environment ends.
pub enum Exit {
    /// It leaves junk wherever a callee may.
    Return(Option<Argument>),
    /// The whole call is over, and nothing more is checked.
    Stop,
}
