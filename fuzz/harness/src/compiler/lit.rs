//! What a compiler makes of the `RUN` lines that call it in a test for LLVM's `lit`.

use phizz_ir::Triple;

use super::Compiler;
use crate::Target;

/// What is taken from one call.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LitSettings {
    /// With the user's own. Calls that differ only in spelling have the same.
    pub flags: Vec<String>,
    /// What the flags or the file's triple choose. A function may need another of its family.
    pub target: Option<Target>,
    /// What the call asks for and does not get, other than a form of output.
    pub left_out: Vec<String>,
    /// Why the call cannot be honoured, if these are for a related target in its place.
    pub substitution: Option<String>,
}

pub trait LitTool: Sync {
    /// What `RUN` lines call it.
    fn name_in_tests(&self) -> &'static str;

    /// The harmless part of a call's arguments, or why it cannot be honoured. `triple` is the file's.
    fn settings(
        &self,
        arguments: &[String],
        triple: Option<&Triple>,
    ) -> Result<LitSettings, String>;

    /// The compiler with these flags in place of its own.
    fn under(&self, flags: &[String]) -> Box<dyn Compiler>;
}
