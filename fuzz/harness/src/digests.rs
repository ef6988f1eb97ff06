//! A digest of each symbol in a compiler's output, which tells whose code two compilers differ on.
//!
//! A digest does not depend on where the symbol lies, or on what else was compiled with it.

use std::hash::{BuildHasher, Hash, Hasher};

use object::read::{Object, ObjectSection, ObjectSymbol};
use object::{Relocation, RelocationTarget, SectionKind, SymbolKind};
use phizz_ir::{Module, text};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::compiler::Support;

pub struct Digests {
    by_name: FxHashMap<String, u64>,
    whole: u64,
}

impl Digests {
    /// Output that cannot be read has no symbols.
    pub fn of(output: &[u8], support: &Support) -> Digests {
        let by_name = if support.writes_ir { of_text(output, support) } else { of_object(output) };
        Digests { by_name: by_name.unwrap_or_default(), whole: FxBuildHasher.hash_one(output) }
    }

    /// Whether any of these symbols differs. If neither output has one, any difference counts.
    pub fn differ<'a>(&self, other: &Digests, names: impl Iterator<Item = &'a String>) -> bool {
        let pairs = names.map(|name| (self.by_name.get(name), other.by_name.get(name)));
        let mut pairs = pairs.filter(|&pair| pair != (None, None)).peekable();
        self.whole != other.whole && (pairs.peek().is_none() || pairs.any(|it| it.0 != it.1))
    }
}

/// The symbols that a module defines.
pub fn symbols(module: &Module) -> impl Iterator<Item = &String> {
    let variables = module.globals.values().filter(|global| global.function.is_none());
    module.functions.values().map(|it| &it.name).chain(variables.map(|it| &it.name))
}

fn of_text(output: &[u8], support: &Support) -> Option<FxHashMap<String, u64>> {
    let context = text::Context { layout: None, release: support.release.unwrap_or_default() };
    let module = text::parse_in(output, &context).ok()?.module;
    let digests = module.functions.values().map(|function| {
        (function.name.clone(), FxBuildHasher.hash_one(text::function(&module, function)))
    });
    Some(digests.collect())
}

fn of_object(output: &[u8]) -> Option<FxHashMap<String, u64>> {
    let file = object::File::parse(output).ok()?;
    let mut relocations = FxHashMap::default();
    for section in file.sections() {
        let own =
            relocations.entry(section.index()).insert_entry(Vec::from_iter(section.relocations()));
        own.into_mut().sort_by_key(|it| it.0);
    }
    let digest = |symbol: object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let mut bytes = section.data_range(symbol.address(), symbol.size()).ok()??.to_vec();
        let (all, mut hasher) = (&relocations[&section.index()], FxHasher::default());
        for (place, relocation) in &all[all.partition_point(|it| it.0 < symbol.address())..] {
            let offset = (place - symbol.address()) as usize;
            let Some(field) = bytes.get_mut(offset..).filter(|it| !it.is_empty()) else { break };
            // An addend that lies in the code depends on what precedes its target.
            field
                .iter_mut()
                .take(4)
                .filter(|_| relocation.has_implicit_addend())
                .for_each(|it| *it = 0);
            (offset, relocation.flags(), referent(&file, relocation)).hash(&mut hasher);
        }
        bytes.hash(&mut hasher);
        Some((symbol.name().ok()?.to_owned(), hasher.finish()))
    };
    Some(file.symbols().filter(|symbol| symbol.size() > 0).filter_map(digest).collect())
}

/// The name of what a relocation refers to, or the contents of a pooled constant.
fn referent<'a>(file: &object::File<'a>, relocation: &Relocation) -> Option<(&'a [u8], i64)> {
    let RelocationTarget::Symbol(index) = relocation.target() else { return None };
    let symbol = file.symbol_by_index(index).ok()?;
    let is_section = symbol.kind() == SymbolKind::Section;
    if !is_section && !symbol.name().ok()?.starts_with(".L") {
        return Some((symbol.name_bytes().ok()?, relocation.addend()));
    }
    let pool = file.section_by_index(symbol.section_index()?).ok()?;
    let is_known = pool.kind() == SectionKind::ReadOnlyData
        && !(is_section && relocation.has_implicit_addend());
    let size = pool.name().ok()?.strip_prefix(".rodata.cst").filter(|_| is_known)?.parse().ok()?;
    let start = if is_section { relocation.addend() as u64 } else { symbol.address() };
    Some((pool.data_range(start, size).ok()??, 0))
}
