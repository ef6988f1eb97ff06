//! Which target runs the code for a triple.

use crate::Target;

/// The parts of a triple, besides its architecture, under which LLVM makes an ELF object.
const ELF_PLATFORMS: [&str; 14] = [
    "alpine", "eabi", "elf", "freebsd", "generic", "gnu", "linux", "musl", "netbsd", "none", "pc",
    "redhat", "suse", "unknown",
];
/// Environments that give a 64-bit architecture 32-bit pointers.
const NARROW_ENVIRONMENTS: [&str; 3] = ["gnux32", "muslx32", "gnu_ilp32"];

/// Whether a word is one of the patterns. One that ends in `*` stands for any word that starts so.
pub fn fits(patterns: &[&str], word: &str) -> bool {
    let fits =
        |it: &&str| it.strip_suffix('*').map_or(*it == word, |start| word.starts_with(start));
    patterns.iter().any(fits)
}

impl Target {
    /// Whether a triple is for its processor, byte order and size of pointers, on any system.
    pub fn has_processor_of(self, triple: &str) -> bool {
        let mut parts = triple.split('-');
        parts.next().is_some_and(|first| fits(self.architectures, first) && !first.ends_with("eb"))
            && !parts.any(|part| NARROW_ENVIRONMENTS.contains(&part))
    }

    /// A triple of its processor as one whose objects it runs. A triple that leaves the calling
    /// convention open gets Linux's. `None` for a system without ELF.
    pub fn runnable_form_of(self, triple: &str) -> Option<String> {
        let (architecture, platform) = triple.split_once('-').unwrap_or((triple, ""));
        let is_elf =
            |part: &str| part.is_empty() || ELF_PLATFORMS.iter().any(|it| part.starts_with(it));
        let has_convention =
            self.platforms.is_empty() || platform.split('-').any(|part| fits(self.platforms, part));
        platform.split('-').all(is_elf).then(|| match self.triple.split_once('-') {
            Some((_, own)) if !has_convention => format!("{architecture}-{own}"),
            _ => triple.into(),
        })
    }
}
