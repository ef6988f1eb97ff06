//! What a linker must know of a target's ELF objects.
//!
//! A [`Relocation`] takes the address of its [`Operand`], adds the addend, measures the sum as its
//! [`Value`] says, and puts that in a [`Field`]. An entry without an addend finds it in the field.

mod field;

use object::Endianness;
use object::elf::{self, FileClass, Machine, RelocationType, SymbolOther};

pub use field::{Field, FieldError};

pub struct ObjectFormat {
    pub machine: Machine,
    pub class: FileClass,
    pub endianness: Endianness,
    /// Whether `e_flags` stand for the ABI that the executors follow.
    pub has_usual_abi: fn(u32) -> bool,
    /// Bytes in the processor's attributes that announce instructions which an executor would take
    /// for others.
    pub foreign_attributes: &'static [&'static [u8]],
    /// The relocation table. It gives `None` for what the loader cannot do.
    pub relocation: fn(RelocationType, &Site) -> Option<Relocation>,
    /// How the names start of the sections that only an unwinder reads.
    pub exception_tables: &'static [&'static str],
    /// How the names start of the functions that follow no calling convention.
    pub helpers: &'static [&'static str],
    /// The symbol for the base of the global offset table.
    pub table_symbol: &'static str,
    /// The section in which an object starts that table itself.
    pub table_section: &'static str,
    /// How far above the table's page its base lies.
    pub table_bias: u64,
    /// The flag in `st_other` of a function that keeps vector registers.
    pub variant_convention: u8,
    /// How many of a function's first bytes its callers in the same object may skip.
    pub local_entry: fn(SymbolOther) -> u64,
    /// The alignment that code may assume of any symbol in another object.
    pub symbol_alignment: u64,
}

impl ObjectFormat {
    /// Little-endian ELF64 with nothing unusual.
    pub const PLAIN: ObjectFormat = ObjectFormat {
        machine: elf::EM_NONE,
        class: elf::ELFCLASS64,
        endianness: Endianness::Little,
        has_usual_abi: |_| true,
        foreign_attributes: &[],
        relocation: |_, _| None,
        exception_tables: &[".eh_frame", ".gcc_except_table"],
        helpers: &["OUTLINED_FUNCTION"],
        table_symbol: "_GLOBAL_OFFSET_TABLE_",
        table_section: ".got",
        table_bias: 0,
        variant_convention: 0,
        local_entry: |_| 0,
        symbol_alignment: 1,
    };

    pub fn address_bits(&self) -> u8 {
        if self.class == elf::ELFCLASS64 { 64 } else { 32 }
    }
}

/// What may change a relocation's meaning, other than its type.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    /// The section's bytes up to the relocation, and from there on.
    pub before: &'a [u8],
    pub bytes: &'a [u8],
    /// The addend in the entry, if it has one.
    pub addend: i64,
    pub symbol: Referent,
}

/// The symbol that a relocation names.
#[derive(Clone, Copy, Default)]
pub struct Referent {
    pub address: u64,
    pub other: SymbolOther,
    pub is_function: bool,
    /// Whether it is a runtime function, which stands for one in a shared library.
    pub is_imported: bool,
}

/// Words of code that jump to an address, each with the field for its part of the address.
pub type Veneer = [(u32, Field)];

#[derive(Clone, Copy)]
pub enum Operand {
    Symbol,
    LocalEntry,
    /// A slot of the global offset table that holds the symbol's address.
    Slot,
    /// The same, but the addend counts towards what the slot holds.
    SlotOfSum,
    /// The base of that table.
    Table,
    Veneer(&'static Veneer),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Absolute,
    /// The offset within a page of 4 KiB.
    InPage,
    /// The distance from the site.
    Relative,
    /// The same, from the start of the site's page.
    FromPage,
    /// The same as `Relative`, which is kept for the relocations that are `Paired` with this one.
    Leading,
    /// The value of the relocation whose site the symbol labels.
    Paired,
    /// The distance from the base of the global offset table.
    FromTable,
    /// The address, from which a later relocation subtracts another.
    Minuend,
    /// What the field holds, plus or minus the address.
    Added,
    Subtracted,
}

impl Value {
    /// What an address counts for. The linker sees to the field's contents and to partners.
    pub fn of(self, address: u64, site: u64, table: u64) -> i64 {
        address.wrapping_sub(match self {
            Value::Absolute | Value::Paired | Value::Minuend | Value::Added | Value::Subtracted => {
                0
            }
            Value::InPage => address & !0xfff,
            Value::Relative | Value::Leading => site,
            Value::FromPage => site & !0xfff,
            Value::FromTable => table,
        }) as i64
    }
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub operand: Operand,
    pub value: Value,
    pub field: Field,
}

impl Relocation {
    /// A hint, or leave for an optimisation that a linker need not make.
    pub const MARKER: Relocation = Relocation::new(Value::Relative, Field::of(0));

    pub const fn new(value: Value, field: Field) -> Relocation {
        Relocation { operand: Operand::Symbol, value, field }
    }

    pub const fn to(self, operand: Operand) -> Relocation {
        Relocation { operand, ..self }
    }

    /// Whether it holds a whole address in 32 bits or fewer.
    pub fn needs_low_address(&self) -> bool {
        self.value == Value::Absolute && !self.field.holds(1 << 32)
    }
}
