//! The first line of a saved counterexample, which says how the rest was meant.

use phizz_ir::text::Context;
use phizz_ir::{DataLayout, Release};

pub struct Opening {
    #[cfg_attr(not(feature = "verify"), expect(dead_code))]
    pub format: Option<u32>,
    pub context: Context,
}

impl Opening {
    pub const START: &str = "; A counterexample of phizz ";

    /// `None` for any other file.
    pub fn of(bytes: &[u8]) -> Option<Opening> {
        let line = str::from_utf8(bytes.split(|&byte| byte == b'\n').next()?).ok()?;
        let line = line.strip_prefix(Opening::START)?;
        let number = |before| line.split_once(before)?.1.split([',', '.']).next()?.parse().ok();
        // Format 1 left out the natural layout.
        let layout = Some(DataLayout::default());
        let context = Context { layout, release: number("LLVM ").map(Release).unwrap_or_default() };
        Some(Opening { format: number("in format "), context })
    }
}
