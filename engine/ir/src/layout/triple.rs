//! `target triple`, and the data layout that it implies.

use std::fmt;
use std::sync::Arc;

use super::{DataLayout, Spaces, VariadicConvention};
use crate::Release;
use crate::float::Deviations;
use crate::vector::SVE_GRANULE_BITS;

/// Each row has architectures, of which one that ends in `*` is a prefix, and their layout in the
/// newest release. The first row that fits counts. Those of architectures that phizz cannot run
/// hold only what bears on the types that it has.
const LAYOUTS: [(&str, &str); 20] = [
    (X86_64, "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
    ("aarch64 arm64 arm64e arm64ec", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    (X86, "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"),
    ("arm64_32 aarch64_32", "e-p:32:32-i64:64-i128:128"),
    ("armeb* thumbeb*", "E-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
    (ARM, "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
    ("riscv64", "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
    ("powerpc64le ppc64le", "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"),
    (S390X, "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"),
    ("mips64el mipsisa64r6el", "e-i8:8:32-i16:16:32-i64:64-i128:128"),
    ("mips64 aarch64_be", "E-i8:8:32-i16:16:32-i64:64-i128:128"),
    ("mipsel", "e-p:32:32-i8:8:32-i16:16:32-i64:64"),
    ("mips", "E-p:32:32-i8:8:32-i16:16:32-i64:64"),
    ("loongarch64 nvptx64 wasm64 bpf bpfel", "e-i64:64-i128:128"),
    ("powerpc64 ppc64 bpfeb sparcv9 sparc64", "E-i64:64-i128:128"),
    ("amdgcn", "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64"),
    ("spir64 spirv64", "e-i64:64"),
    ("wasm32 nvptx", "e-p:32:32-i64:64-i128:128"),
    ("riscv32 loongarch32 powerpcle hexagon r600", "e-p:32:32-i64:64"),
    ("powerpc ppc", "E-p:32:32-i64:64"),
];

const X86_64: &str = "x86_64 x86_64h amd64";
const X86: &str = "i386 i486 i586 i686 i786";
const ARM: &str = "arm armv* armeb* thumb*";
const S390X: &str = "s390x systemz";

/// Each row has a release, architectures, a part of their layout, and what stood there before it.
/// Before 16, a processor with vectors gave s390x the part too; the triple alone did not.
const CHANGES: [(u32, &str, &str, &str); 6] = [
    (16, "riscv64", "-n32:64", "-n64"),
    (16, S390X, "-v128:64", ""),
    (17, "powerpc64le ppc64le", "-Fn32", ""),
    (18, X86_64, "-i128:128", ""),
    (18, X86, "-i128:128", ""),
    (20, "powerpc64* ppc64* mips64* mipsisa64* sparc* wasm*", "-i128:128", ""),
];

/// Architectures, and the platforms that lay out their types otherwise.
const OTHER_PLATFORMS: [(&str, &str); 3] = [
    (X86, "win* mingw* cygwin uefi elfiamcu"),
    (ARM, "apple darwin* ios* macos* tvos* watchos* macho netbsd*"),
    ("powerpc* ppc*", "aix* lv2"),
];

const VARIADIC_CONVENTIONS: [(&str, VariadicConvention); 4] = [
    (X86_64, VariadicConvention::SystemV64),
    ("aarch64 arm64 arm64e", VariadicConvention::Aapcs64),
    ("arm armv* thumb thumbv*", VariadicConvention::Words { aligns_pairs: true }),
    (
        "i386 i486 i586 i686 i786 riscv64 powerpc64le ppc64le",
        VariadicConvention::Words { aligns_pairs: false },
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

    /// The same version of 32-bit Arm in its other instruction set.
    pub fn in_thumb_mode(&self) -> Option<Triple> {
        self.0.strip_prefix("arm").map(|rest| Triple(format!("thumb{rest}")))
    }

    /// Its vendor, system and environment, in any number and order.
    pub fn platform(&self) -> impl Iterator<Item = &str> {
        self.0.split('-').skip(1)
    }

    fn is_one_of(&self, architectures: &str) -> bool {
        is_listed(self.architecture(), architectures)
    }

    /// In 32 or in 64 bits.
    pub fn is_x86(&self) -> bool {
        self.is_one_of(X86) || self.is_one_of(X86_64)
    }

    /// See [`DataLayout::granule_bits`].
    pub fn granule_bits(&self) -> u32 {
        if self.architecture().starts_with("riscv") { 64 } else { SVE_GRANULE_BITS }
    }

    pub fn spaces(&self) -> Spaces {
        let plain = [X86_64, X86, ARM, "aarch64* arm64* riscv* powerpc* ppc*"];
        match self.architecture() {
            "amdgcn" => Spaces::Gpu,
            _ if !self.has_architecture() || plain.iter().any(|it| self.is_one_of(it)) => {
                Spaces::Plain
            }
            _ => Spaces::Unknown,
        }
    }

    /// Whether C's `long double` is known to be `fp128`.
    pub fn has_quad_long_double(&self) -> bool {
        self.is_one_of("aarch64 aarch64_be riscv* s390x systemz loongarch* mips64*")
            && !self.platform().any(|it| is_listed(it, "apple darwin* ios* macos* win* mingw*"))
    }

    /// `None` for an architecture or a platform whose layout phizz does not know.
    pub fn layout(&self, release: Release) -> Option<DataLayout> {
        let is_other = |&(architectures, platforms): &(&str, &str)| {
            self.is_one_of(architectures) && self.platform().any(|it| is_listed(it, platforms))
        };
        let row = LAYOUTS.iter().find(|row| self.is_one_of(row.0));
        let mut text = row.filter(|_| !OTHER_PLATFORMS.iter().any(is_other))?.1.to_owned();
        for (since, architectures, part, before) in CHANGES {
            if release.0 < since && self.is_one_of(architectures) {
                text = text.replace(part, before);
            }
        }
        let is_narrow = self.platform().any(|part| NARROW_ENVIRONMENTS.contains(&part));
        if is_narrow {
            text += "-p:32:32";
        }
        let mut layout = DataLayout::known(&text).with_granule(self.granule_bits());
        let row = VARIADIC_CONVENTIONS.iter().find(|row| self.is_one_of(row.0) && !is_narrow);
        Arc::make_mut(&mut layout.0).variadic_convention = row.map(|row| row.1);
        let deviations = &mut Arc::make_mut(&mut layout.0).deviations;
        deviations.set(Deviations::QUIETS_RESULTS, self.is_one_of(X86));
        deviations.set(Deviations::FLUSHES_VECTORS, self.is_one_of(ARM));
        Some(layout.with_spaces(self.spaces()))
    }
}

fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|it| it.strip_suffix('*').map_or(it == name, |stem| name.starts_with(stem)))
}

impl fmt::Display for Triple {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
