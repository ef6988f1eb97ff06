//! The part of a C calling convention that is about floats, as far as library functions need it.
//!
//! Such a function takes at most three floats, all of one format and before any other argument.

use super::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    Half,
    Brain,
    Single,
    Double,
    /// The x87's.
    Extended,
    Quad,
}

impl FloatFormat {
    pub const ALL: [FloatFormat; 6] = {
        use FloatFormat::*;
        [Half, Brain, Single, Double, Extended, Quad]
    };

    pub fn bits(self) -> u32 {
        match self {
            FloatFormat::Half | FloatFormat::Brain => 16,
            FloatFormat::Single => 32,
            FloatFormat::Double => 64,
            FloatFormat::Extended => 80,
            FloatFormat::Quad => 128,
        }
    }
}

/// What is known of how an object was made, which may choose a variant of the convention.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin<'a> {
    pub elf_flags: u32,
    /// The tags and numbers among Arm's build attributes.
    pub attributes: &'a [(u64, u64)],
    /// The release of LLVM whose habits it follows.
    pub release: u32,
    /// The words of its compiler's flags, and of its functions' processors and features.
    pub settings: &'a [&'a str],
}

impl Origin<'_> {
    pub(crate) fn has_any(&self, patterns: &[&str]) -> bool {
        self.settings.iter().any(|word| crate::fits(patterns, word))
    }

    /// Whether its code was told to leave the float registers alone.
    pub(crate) fn has_soft_floats(&self) -> bool {
        self.has_any(&["+soft-float", "use-soft-float", "-msoft-float", "-mgeneral-regs-only"])
    }
}

/// The bits of a register that hold a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatRegister {
    pub register: Register,
    pub lowest_bit: u32,
    /// It may be wider than the float's own.
    pub format: FloatFormat,
    /// Whether the bits above it are ones.
    pub is_boxed: bool,
    /// The values of other registers which make it the only one on the x87's stack.
    pub stack_state: &'static [(Register, u64)],
}

impl FloatRegister {
    /// In the lowest bits.
    pub(crate) const fn new(register: Register, format: FloatFormat) -> FloatRegister {
        FloatRegister { register, lowest_bit: 0, format, is_boxed: false, stack_state: &[] }
    }

    /// In the highest bits of a vector.
    pub(crate) fn leftmost(register: Register, format: FloatFormat) -> FloatRegister {
        FloatRegister { lowest_bit: 128 - format.bits(), ..FloatRegister::new(register, format) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Like an unsigned integer of its width.
    AsInteger,
    /// On the stack, although registers are free.
    OnStack,
    In(FloatRegister),
}

/// Its functions give `None` where the code follows no convention that a library does.
pub struct FloatConvention {
    /// The format of functions such as `sqrtl`, if a compiler can mean them for it.
    pub long_double: Option<FloatFormat>,
    /// What stands for [`FloatFormat::Quad`] in libgcc's names.
    pub quad_mode: &'static str,
    /// How the float with this index among the arguments is passed.
    pub argument: fn(FloatFormat, u8, &Origin) -> Option<Passing>,
    /// Unless a result lies where a first argument does.
    pub result: Option<fn(FloatFormat, &Origin) -> Option<Passing>>,
}

impl FloatConvention {
    pub(crate) const PLAIN: FloatConvention = FloatConvention {
        long_double: Some(FloatFormat::Quad),
        quad_mode: "tf",
        argument: |_, _, _| None,
        result: None,
    };
}
