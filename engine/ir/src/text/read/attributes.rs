//! Attributes and metadata, with linkage, calling conventions and the other words that qualify a
//! symbol or a call.
//!
//! Each is modelled, or a hint that is dropped, or dropped and listed as unmodelled, or outside
//! the subset. Any other word ends the list.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::lexer::Kind;
use super::{Parser, Result, error, unsupported};
use crate::{Attributes, Extension};

/// These change no result in the subset, which has no threads, exceptions or heap.
const HINTS: &str = "\
    dso_local dso_preemptable default hidden protected dllimport dllexport unnamed_addr \
    local_unnamed_addr available_externally linkonce linkonce_odr weak weak_odr common appending \
    thread_local externally_initialized section partition comdat gc code_model \
    no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit \
    alignstack allocalign allockind allocptr allocsize alwaysinline builtin cold convergent \
    coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation elementtype \
    fn_ret_thunk_extern hot hybrid_patchable immarg inlinehint jumptable minsize nobuiltin \
    nocallback nocf_check nodivergencesource noduplicate noext nofree noimplicitfloat nomerge \
    nonlazybind nooutline noprofile noredzone nosanitize_bounds nosanitize_coverage nosync nounwind \
    optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice safestack \
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread \
    sanitize_type shadowcallstack skipprofile speculative_load_hardening ssp sspreq sspstrong \
    strictfp uwtable";

/// These add poison or undefined behaviour, or take some away.
const UNMODELLED: &str = "\
    argmemonly captures dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null \
    inaccessiblemem_or_argmemonly inaccessiblememonly initializes memory mustprogress noalias \
    nocapture nocreateundeforpoison nofpclass nonnull norecurse noreturn null_pointer_is_valid \
    range readnone readonly returned speculatable vscale_range willreturn writable writeonly \
    fast nnan ninf nsz arcp contract afn reassoc";

/// These change how arguments are passed or how a function is entered.
const UNSUPPORTED: &str =
    "byref inalloca naked nest preallocated prefix prologue swiftasync swifterror swiftself";

const UNMODELLED_METADATA: [&str; 12] = [
    "!alias.scope",
    "!align",
    "!captures",
    "!dereferenceable",
    "!dereferenceable_or_null",
    "!invariant.group",
    "!invariant.load",
    "!noalias",
    "!nonnull",
    "!noundef",
    "!range",
    "!tbaa",
];

/// A group lists no more unmodelled attributes than this, so that naming it stays cheap.
const MOST_LISTED: usize = 64;

#[derive(Clone, Copy)]
enum Class {
    Hint,
    Unmodelled,
    Unsupported,
}

static CLASSES: LazyLock<FxHashMap<&str, Class>> = LazyLock::new(|| {
    let lists =
        [(HINTS, Class::Hint), (UNMODELLED, Class::Unmodelled), (UNSUPPORTED, Class::Unsupported)];
    lists.iter().flat_map(|&(list, class)| list.split(' ').map(move |word| (word, class))).collect()
});

fn is_convention(word: &str) -> bool {
    const PREFIXES: [&str; 5] = ["aarch64_", "amdgpu_", "ptx_", "riscv_", "spir_"];
    let is_numbered = word.strip_prefix("cc").is_some_and(|number| number.parse::<u32>().is_ok());
    is_numbered || word.ends_with("cc") || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// What one list of attributes says.
#[derive(Clone, Default)]
pub(super) struct Found<'a> {
    pub modelled: Attributes,
    pub noinline: bool,
    pub internal: bool,
    /// `external` or `extern_weak`, where it is spelt out.
    pub external: Option<&'a str>,
    /// `None` for C's.
    pub convention: Option<&'a str>,
    pub unmodelled: Vec<&'a str>,
    unsupported: Option<&'a str>,
}

impl<'a> Parser<'a> {
    /// Reads any attributes that are next.
    pub(super) fn attributes(&mut self) -> Result<Found<'a>> {
        let mut found = Found::default();
        loop {
            let at = self.cursor.token.start;
            if !self.attribute(&mut found)? {
                return Ok(found);
            } else if let Some(construct) = found.unsupported {
                return unsupported(at, construct);
            }
        }
    }

    /// Reads attributes that bear on the current function, and notes the unmodelled ones.
    pub(super) fn noted_attributes(&mut self) -> Result<Found<'a>> {
        let found = self.attributes()?;
        self.unmodelled.extend(&found.unmodelled);
        Ok(found)
    }

    /// Reads `#0 = { ... }`. Here an unknown word can only be a newer attribute.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let name = self.cursor.expect_kind(Kind::Hash, "`#` and a number")?;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let mut found = Found::default();
        while !self.cursor.eat(b'}') {
            if !self.attribute(&mut found)? {
                found
                    .unmodelled
                    .push(self.cursor.expect_kind(Kind::Word, "an attribute or `}`")?.text);
                self.skip_attribute_value()?;
            }
            found.unmodelled.truncate(MOST_LISTED);
        }
        self.attribute_groups.insert(name.text, found);
        Ok(())
    }

    /// Reads one attribute, if one is next.
    fn attribute(&mut self, found: &mut Found<'a>) -> Result<bool> {
        let token = self.cursor.token;
        match (token.kind, token.text) {
            (Kind::String, _) => {}
            (Kind::Hash, name) if !name.starts_with("dbg_") => {
                if let Some(group) = self.attribute_groups.get(name) {
                    found.noinline |= group.noinline;
                    found.unmodelled.extend(&group.unmodelled);
                    found.unsupported = found.unsupported.or(group.unsupported);
                }
            }
            (Kind::Word, "align" | "byval" | "sret" | "cc" | "addrspace") => {
                return self.attribute_with_value(found).map(|()| true);
            }
            (Kind::Word, "signext") => found.modelled.extension = Extension::Sign,
            (Kind::Word, "zeroext") => found.modelled.extension = Extension::Zero,
            (Kind::Word, "noundef") => found.modelled.noundef = true,
            (Kind::Word, "inreg") => found.modelled.inreg = true,
            (Kind::Word, "noinline") => found.noinline = true,
            (Kind::Word, "internal" | "private") => found.internal = true,
            (Kind::Word, "external" | "extern_weak") => found.external = Some(token.text),
            (Kind::Word, "ccc") => found.convention = None,
            (Kind::Word, word) => match CLASSES.get(word) {
                Some(Class::Hint) => {}
                Some(Class::Unmodelled) => found.unmodelled.push(word),
                Some(Class::Unsupported) => found.unsupported = Some(word),
                None if is_convention(word) => found.convention = Some(word),
                None => return Ok(false),
            },
            _ => return Ok(false),
        }
        self.cursor.take();
        self.skip_attribute_value().map(|()| true)
    }

    fn skip_attribute_value(&mut self) -> Result<()> {
        if self.cursor.eat(b'=') { self.cursor.skip_group() } else { self.cursor.skip_arguments() }
    }

    fn attribute_with_value(&mut self, found: &mut Found<'a>) -> Result<()> {
        if self.address_space()? {
            return Ok(());
        }
        let word = self.cursor.take();
        match word.text {
            "align" => found.modelled.alignment = Some(self.alignment()?),
            "cc" => {
                found.convention = Some(self.cursor.expect_kind(Kind::Number, "a number")?.text)
            }
            _ if !self.cursor.eat(b'(') => {
                return unsupported(word.start, "attribute without its type");
            }
            name => {
                let Attributes { byval, sret, .. } = &mut found.modelled;
                *(if name == "byval" { byval } else { sret }) = Some(self.sized_type()?);
                self.cursor.expect(b')')?;
            }
        }
        Ok(())
    }

    /// The number after `align`, in any of its three spellings.
    fn alignment(&mut self) -> Result<u32> {
        let bracketed = !self.cursor.eat(b'=') && self.cursor.eat(b'(');
        let at = self.cursor.token.start;
        let alignment: u64 = self.cursor.count("an alignment")?;
        if bracketed {
            self.cursor.expect(b')')?;
        }
        if !alignment.is_power_of_two() {
            return error(at, "an alignment must be a power of two");
        }
        alignment.try_into().or_else(|_| unsupported(at, "alignment of 4 GiB"))
    }

    /// Reads what may follow an instruction or a global, and gives the alignment in it.
    pub(super) fn trailer(&mut self) -> Result<Option<u32>> {
        let mut alignment = None;
        while self.cursor.eat(b',') {
            let start = self.cursor.token.start;
            if self.cursor.token.kind == Kind::Metadata {
                self.attachment()?;
            }
            alignment = self.attributes()?.modelled.alignment.or(alignment);
            if self.cursor.token.start == start {
                return self.cursor.expected("`align` or metadata");
            }
        }
        Ok(alignment)
    }

    /// `!kind !node`
    pub(super) fn attachment(&mut self) -> Result<()> {
        let kind = self.cursor.take().text;
        self.unmodelled.extend(UNMODELLED_METADATA.iter().find(|name| name[1..] == *kind));
        self.skip_metadata()
    }

    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.cursor.eat_word("distinct");
        let node = self.cursor.expect_kind(Kind::Metadata, "metadata")?;
        match node.text {
            "" if !node.quoted => self.cursor.skip_group(),
            _ => self.cursor.skip_arguments(),
        }
    }
}
