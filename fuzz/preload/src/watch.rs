//! One run of a command with breakpoints.

use std::collections::HashSet;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapRaw;

use crate::memory::MemoryFile;
use crate::shared::{CODE_VARIABLE, MOST_NAMES, Name, TALLY_VARIABLE, Tally, hash};
use crate::{Breakpoints, Environment};

pub struct Watch<'a> {
    breakpoints: &'a Breakpoints,
    file: MemoryFile,
    tally: MmapRaw,
    /// The caller's index of each owner that has a function in the input.
    present: Vec<usize>,
}

/// What a run reached that none had before.
pub struct Reach {
    pub blocks: u32,
    /// The index of an owner, and its share of the blocks.
    pub credits: Vec<(usize, u32)>,
    /// A process met a trap that is not one of the breakpoints, or ended while it handled one.
    pub is_disturbed: bool,
    /// A process came to no exit, so a signal ended it.
    pub has_casualty: bool,
}

impl Breakpoints {
    /// Each owner has the names of some functions, which `input` may have as LLVM IR.
    #[allow(unsafe_code)]
    pub fn watch(&self, owners: &[Vec<String>], input: &[u8]) -> io::Result<Watch<'_>> {
        let defined = HashSet::<&[u8]>::from_iter(defined_names(input));
        let (mut present, mut names, mut longest_name) = (Vec::new(), Vec::new(), 0);
        for (index, own) in owners.iter().enumerate() {
            let (before, owner) = (names.len(), present.len());
            for name in own
                .iter()
                .map(String::as_bytes)
                .filter(|it| defined.contains(it))
                .take(MOST_NAMES - before)
            {
                names.push(Name { hash: hash(name), owner });
                longest_name = name.len().max(longest_name);
            }
            present.extend((names.len() > before || owners.len() == 1).then_some(index));
        }
        names.sort_unstable_by_key(|name| name.hash);
        let file = MemoryFile::zeroed(size_of::<Tally>())?;
        let mapping = file.map()?;
        if present.len() > 1 {
            // SAFETY: The file has its size, and no other process knows of the file yet.
            let tally = unsafe { &mut *mapping.as_mut_ptr().cast::<Tally>() };
            (tally.owner_count, tally.name_count, tally.longest_name) =
                (present.len(), names.len(), longest_name);
            tally.names[..names.len()].copy_from_slice(&names);
        }
        Ok(Watch { breakpoints: self, file, tally: mapping, present })
    }
}

/// Of the functions in a module, without any quotes.
fn defined_names(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memmem::find_iter(input, b"define ").filter_map(|start| {
        let name = input[start..].splitn(2, |&byte| byte == b'@').nth(1)?;
        name.split(|byte| b"\"(".contains(byte)).find(|it| !it.is_empty())
    })
}

impl Watch<'_> {
    /// To be added to that of the command.
    pub fn environment(&self) -> Environment {
        let Breakpoints { library, code } = self.breakpoints;
        vec![
            library.as_variable(),
            code.as_variable(CODE_VARIABLE),
            self.file.as_variable(TALLY_VARIABLE),
        ]
    }

    /// To be called once all its processes have ended.
    #[allow(unsafe_code)]
    pub fn finish(self) -> Reach {
        // SAFETY: The file has its size, and other processes change only its atomics.
        let tally = unsafe { &*self.tally.as_ptr().cast::<Tally>() };
        let blocks = tally.reached.load(Relaxed);
        let credits = match self.present[..] {
            [only] => vec![(only, blocks)],
            _ => self
                .present
                .iter()
                .zip(&tally.credits)
                .map(|(&owner, it)| (owner, it.load(Relaxed)))
                .collect(),
        };
        Reach {
            blocks,
            credits,
            is_disturbed: tally.open_traps.load(Relaxed) > 0,
            has_casualty: tally.exited.load(Relaxed) < tally.started.load(Relaxed),
        }
    }
}
