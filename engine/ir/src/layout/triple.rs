//! `target triple`, and the data layout that it implies.

use std::fmt;

use super::DataLayout;
use crate::Release;

const X86_64: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// Each row has architectures, of which one that ends in `*` is a prefix, and their layout. Only
/// the first two are whole. The others hold what bears on the types that phizz has.
const LAYOUTS: [(&str, &str); 9] = [
    ("x86_64 x86_64h amd64", X86_64),
    ("aarch64 arm64 arm64e arm64ec", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    ("mips64el mipsisa64r6el", "e-i8:8:32-i16:16:32-i64:64-i128:128"),
    ("riscv64 powerpc64le ppc64le loongarch64 nvptx64 wasm64 bpf bpfel", "e-i64:64-i128:128"),
    ("amdgcn spir64 spirv64", "e-i64:64"),
    ("aarch64_be powerpc64 ppc64 mips64 bpfeb sparcv9 sparc64", "E-i64:64-i128:128"),
    ("s390x systemz", "E-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16"),
    ("powerpc ppc mips sparc armeb* thumbeb* m68k lanai", "E-p:32:32-i64:64"),
    (
        "i386 i486 i586 i686 i786 arm* thumb* aarch64_32 riscv32 mipsel wasm32 nvptx hexagon r600 \
        loongarch32 powerpcle",
        "e-p:32:32",
    ),
];

/// Environments that give a 64-bit architecture 32-bit pointers.
const NARROW_ENVIRONMENTS: [&str; 4] = ["gnux32", "muslx32", "gnu_ilp32", "gnuabin32"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple(String);

impl Triple {
    pub fn new(text: &str) -> Triple {
        Triple(text.into())
    }

    pub fn architecture(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// False for one such as `unknown-unknown-linux`, which leaves the choice to others.
    pub fn has_architecture(&self) -> bool {
        !matches!(self.architecture(), "" | "unknown")
    }

    /// Its vendor, system and environment, in any number and order.
    pub fn platform(&self) -> impl Iterator<Item = &str> {
        self.0.split('-').skip(1)
    }

    fn row(&self) -> Option<usize> {
        let architecture = self.architecture();
        let is_it = |name: &str| {
            name.strip_suffix('*').map_or(name == architecture, |it| architecture.starts_with(it))
        };
        LAYOUTS.iter().position(|row| row.0.split(' ').any(is_it))
    }

    pub fn has_narrow_pointers(&self) -> bool {
        self.platform().any(|part| NARROW_ENVIRONMENTS.contains(&part))
    }

    pub fn is_x86_64(&self) -> bool {
        self.row() == Some(0)
    }

    /// Little-endian AArch64.
    pub fn is_aarch64(&self) -> bool {
        self.row() == Some(1)
    }

    /// `None` for an architecture that phizz does not know.
    pub fn layout(&self, release: Release) -> Option<DataLayout> {
        let text = LAYOUTS[self.row()?].1;
        Some(match self.architecture() {
            _ if self.has_narrow_pointers() => DataLayout::known("e-p:32:32"),
            _ if release < self.aligns_wide_since() => {
                DataLayout::known(&text.replace("-i128:128", ""))
            }
            _ => DataLayout::known(text),
        })
    }

    /// The release that raised the alignment of `i128` to 16 bytes.
    fn aligns_wide_since(&self) -> Release {
        let architecture = self.architecture();
        let is_late = ["powerpc64", "ppc64", "mips64", "sparc", "wasm"];
        match self.is_x86_64() {
            true => Release(18),
            false if is_late.iter().any(|it| architecture.starts_with(it)) => Release(20),
            false => Release::OLDEST,
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
