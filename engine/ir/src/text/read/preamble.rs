//! Settles the data layout, before any type is read.
//!
//! It is the file's `target datalayout`, or else that of its triple, of the target under test or of
//! its `target` header, or else LLVM's default. phizz models memory with pointers of 32 or 64 bits,
//! in either byte order. Under any other layout a function that has a pointer or a vector is
//! skipped; the others mean the same anywhere.

use super::lexer::Token;
use super::{Parser, Result, error};
use crate::vector::SVE_GRANULE_BITS;
use crate::{DataLayout, Headers, Triple, Types};

impl Parser<'_> {
    pub(super) fn settle_layout(&mut self, stated: Option<Token>, headers: &Headers) -> Result<()> {
        let (preamble, release) = (&mut self.module.preamble, self.module.release);
        let stated = stated.filter(|string| !string.text.is_empty());
        preamble.states_layout = stated.is_some();
        let layout = match (stated, &preamble.triple) {
            (Some(string), _) => {
                let refuse = |part| {
                    error(string.start, format!("the data layout has a bad part: `{part:.40}`"))
                };
                Some(string.text.parse().or_else(refuse)?)
            }
            (None, Some(triple)) if triple.has_architecture() => triple.layout(release),
            _ => {
                self.context.layout.clone().or(headers.layout()).or(Some(DataLayout::unspecified()))
            }
        };
        self.foreign_layout = layout
            .as_ref()
            .map_or(Some("triple whose data layout phizz lacks"), DataLayout::obstacle);
        // The machine that runs the code decides `vscale`, whatever the file was written for.
        let named = headers.target.as_deref().map(Triple::new).or(preamble.triple.clone());
        let granule = (self.context.layout.as_ref().map(DataLayout::granule_bits))
            .unwrap_or(named.map_or(SVE_GRANULE_BITS, |triple| triple.granule_bits()));
        let spaces = preamble.triple.as_ref().map(Triple::spaces).unwrap_or_default();
        let layout = layout.unwrap_or_else(DataLayout::unspecified).with_spaces(spaces);
        let machine = self.context.layout.clone().unwrap_or_else(|| layout.clone());
        self.module.types = Types::new(layout.running_on(&machine).with_granule(granule));
        Ok(())
    }
}
