//! `target datalayout`: the byte order, and the sizes and alignments of types, with LLVM's defaults
//! for what it leaves out.

mod order;
mod spaces;
mod triple;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

pub use self::order::ByteOrder;
pub use self::spaces::Spaces;
pub use self::triple::Triple;
use crate::float::Deviations;
use crate::vector::SVE_GRANULE_BITS;
use crate::{AddressSpace, Type};

/// Two layouts are equal if they have one byte order, and give every type that an object can have
/// the same size and ABI alignment.
#[derive(Clone, Debug)]
pub struct DataLayout(Arc<Specifications>);

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    pub abi: u64,
    /// What an `alloca` or a global gets if it states none.
    pub preferred: u64,
}

#[derive(Clone, Debug)]
struct Specifications {
    text: String,
    byte_order: ByteOrder,
    /// Of address space 0: the width of a pointer and of its index.
    pointer_bits: [u32; 2],
    pointer: Alignment,
    /// The width and alignment of a pointer in each other address space that is listed.
    other_pointers: Vec<(AddressSpace, (u32, Alignment))>,
    /// Those of them whose indices are not as wide as their pointers.
    oddly_indexed: Vec<AddressSpace>,
    spaces: Spaces,
    structure: Alignment,
    /// Each table is sorted by width.
    integers: Vec<(u32, Alignment)>,
    floats: Vec<(u32, Alignment)>,
    vectors: Vec<(u32, Alignment)>,
    granule_bits: u32,
    deviations: Deviations,
    variadic_convention: Option<VariadicConvention>,
}

/// The form of a `va_list`, on a little-endian target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VariadicConvention {
    SystemV64,
    Aapcs64,
    /// A pointer to the next argument. Those of two words may start at an even one.
    Words {
        aligns_pairs: bool,
    },
}

impl Alignment {
    pub(crate) fn of(bytes: u64) -> Alignment {
        Alignment { abi: bytes, preferred: bytes }
    }

    fn natural(bits: u32) -> Alignment {
        Alignment::of(u64::from(bits.div_ceil(8)).next_power_of_two())
    }
}

/// Aligns every scalar to its size, as the 64-bit C platforms do.
impl Default for DataLayout {
    fn default() -> DataLayout {
        static NATURAL: LazyLock<DataLayout> =
            LazyLock::new(|| DataLayout::with_wide_alignment(16));
        NATURAL.clone()
    }
}

impl DataLayout {
    /// What LLVM assumes of a file that states nothing. It aligns `i64` to 4 bytes.
    pub fn unspecified() -> DataLayout {
        DataLayout::known("")
    }

    /// The default layout, but for the alignment in bytes of integers wider than 64 bits.
    pub fn with_wide_alignment(bytes: u64) -> DataLayout {
        DataLayout::known(&format!("e-i64:64-i128:{}", 8 * bytes.next_power_of_two()))
    }

    /// A layout from phizz's own source.
    pub fn known(text: &str) -> DataLayout {
        text.parse().expect("the layout is valid")
    }

    /// Why phizz cannot model memory under it, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.0.pointer_bits {
            [32, 32] | [64, 64] => None,
            [32 | 64, _] => Some("data layout whose indices are not as wide as its pointers"),
            _ => Some("data layout without 32-bit or 64-bit pointers"),
        }
    }

    #[inline]
    pub fn byte_order(&self) -> ByteOrder {
        self.0.byte_order
    }

    #[inline]
    pub fn pointer_bits(&self) -> u32 {
        self.0.pointer_bits[0]
    }

    pub fn pointer_bytes(&self) -> u64 {
        self.pointer_bits().div_ceil(8).into()
    }

    /// The type that holds an address, an offset or a size.
    pub fn pointer_integer(&self) -> Type {
        Type::Int(self.pointer_bits() as u16)
    }

    /// The width of a scalar, and 0 for any other type.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        match ty {
            Type::Ptr | Type::Ref => self.pointer_bits(),
            Type::PtrIn(space) => self.pointer(space).0,
            _ => ty.bits(),
        }
    }

    /// Whether it has the other's byte order and width of pointers, whatever their alignments.
    pub fn is_compatible_with(&self, other: &DataLayout) -> bool {
        (self.0.byte_order, self.0.pointer_bits) == (other.0.byte_order, other.0.pointer_bits)
    }

    /// Its byte order and width of pointers, for a message.
    pub fn summary(&self) -> String {
        let order = if self.byte_order() == ByteOrder::Big { "big" } else { "little" };
        format!("{}-bit {order}-endian", self.pointer_bits())
    }

    /// A width that is not listed takes the next wider one, or else the widest.
    #[inline]
    pub fn integer(&self, bits: u32) -> Alignment {
        let integers = &self.0.integers;
        integers.iter().find(|entry| entry.0 >= bits).unwrap_or(&integers[integers.len() - 1]).1
    }

    pub fn float(&self, bits: u32) -> Alignment {
        listed_or_natural(&self.0.floats, bits)
    }

    pub fn vector(&self, bits: u32) -> Alignment {
        listed_or_natural(&self.0.vectors, bits)
    }

    /// The width and the alignment. An address space that is not listed is like the default one.
    pub fn pointer(&self, space: AddressSpace) -> (u32, Alignment) {
        let listed = self.0.other_pointers.iter().rfind(|entry| entry.0 == space);
        listed.map_or((self.pointer_bits(), self.0.pointer), |entry| entry.1)
    }

    /// The bits that a vector register has for each unit of `vscale`. No text states it: it comes
    /// from the target.
    pub fn granule_bits(&self) -> u32 {
        self.0.granule_bits
    }

    pub fn with_granule(mut self, bits: u32) -> DataLayout {
        if bits != self.granule_bits() {
            Arc::make_mut(&mut self.0).granule_bits = bits;
        }
        self
    }

    /// These too come from the target.
    #[inline]
    pub fn deviations(&self) -> Deviations {
        self.0.deviations
    }

    /// So does this, if phizz knows it.
    pub(crate) fn variadic_convention(&self) -> Option<VariadicConvention> {
        self.0.variadic_convention
    }

    /// With the form that another layout gives a `va_list`.
    pub fn with_lists_of(mut self, other: &DataLayout) -> DataLayout {
        let convention = other.variadic_convention().filter(|_| self.is_compatible_with(other));
        if self.variadic_convention() != convention {
            Arc::make_mut(&mut self.0).variadic_convention = convention;
        }
        self
    }

    /// And so do these.
    pub fn spaces(&self) -> Spaces {
        self.0.spaces
    }

    pub fn with_spaces(mut self, spaces: Spaces) -> DataLayout {
        if spaces != self.spaces() {
            Arc::make_mut(&mut self.0).spaces = spaces;
        }
        self
    }

    /// With the pointers that a machine has in the other address spaces.
    pub(crate) fn with_pointers_of(mut self, machine: &DataLayout) -> DataLayout {
        if self.0.other_pointers != machine.0.other_pointers {
            let own = Arc::make_mut(&mut self.0);
            own.other_pointers.clone_from(&machine.0.other_pointers);
            own.oddly_indexed.clone_from(&machine.0.oddly_indexed);
        }
        self
    }

    /// With what no text states taken from the machine that runs the code.
    pub fn running_on(mut self, machine: &DataLayout) -> DataLayout {
        if self.deviations() != machine.deviations() {
            Arc::make_mut(&mut self.0).deviations = machine.deviations();
        }
        self.with_granule(machine.granule_bits())
            .with_spaces(machine.spaces())
            .with_lists_of(machine)
    }

    /// The least for a struct that is not packed.
    pub fn structure(&self) -> Alignment {
        self.0.structure
    }
}

fn listed_or_natural(table: &[(u32, Alignment)], bits: u32) -> Alignment {
    table.iter().find(|entry| entry.0 == bits).map_or(Alignment::natural(bits), |entry| entry.1)
}

impl PartialEq for DataLayout {
    fn eq(&self, other: &DataLayout) -> bool {
        type Table = fn(&Specifications) -> &[(u32, Alignment)];
        let (ours, theirs) = (&*self.0, &*other.0);
        // The alignment changes only at a listed width, or just above one.
        let agree = |table: Table, alignment: fn(&DataLayout, u32) -> Alignment| {
            let widths = table(ours).iter().chain(table(theirs)).flat_map(|it| [it.0, it.0 + 1]);
            widths.into_iter().all(|bits| alignment(self, bits).abi == alignment(other, bits).abi)
        };
        ours.text == theirs.text
            || self.is_compatible_with(other)
                && (ours.pointer.abi, ours.structure.abi)
                    == (theirs.pointer.abi, theirs.structure.abi)
                && agree(|it| &it.integers, DataLayout::integer)
                && agree(|it| &it.floats, DataLayout::float)
                && agree(|it| &it.vectors, DataLayout::vector)
    }
}

impl Eq for DataLayout {}

impl fmt::Display for DataLayout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.text)
    }
}

/// The error is the part that LLVM would refuse too.
impl FromStr for DataLayout {
    type Err = String;

    fn from_str(text: &str) -> Result<DataLayout, String> {
        let mut integers = Vec::from([8, 16, 32].map(|bits| (bits, Alignment::natural(bits))));
        integers.push((64, Alignment { abi: 4, preferred: 8 }));
        let mut layout = Specifications {
            text: text.into(),
            byte_order: ByteOrder::Little,
            pointer_bits: [64; 2],
            pointer: Alignment::of(8),
            other_pointers: Vec::new(),
            oddly_indexed: Vec::new(),
            spaces: Spaces::default(),
            structure: Alignment { abi: 1, preferred: 8 },
            integers,
            floats: Vec::new(),
            vectors: Vec::new(),
            granule_bits: SVE_GRANULE_BITS,
            deviations: Deviations::empty(),
            variadic_convention: None,
        };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.specify(part).ok_or(part)?;
        }
        Ok(DataLayout(Arc::new(layout)))
    }
}

impl Specifications {
    fn specify(&mut self, part: &str) -> Option<()> {
        let (head, rest) = part.split_once(':').unwrap_or((part, ""));
        let (letter, size) = head.split_at_checked(1)?;
        let numbers = || rest.split(':').map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>();
        let table = match letter {
            "e" | "E" if part.len() == 1 => {
                self.byte_order = if letter == "E" { ByteOrder::Big } else { ByteOrder::Little };
                return Some(());
            }
            // The stack, mangling, native widths and default address spaces move no object.
            "S" | "P" | "G" | "A" | "F" | "m" | "n" | "s" => return Some(()),
            "p" => {
                // Flags may come before the number, and a name after it.
                let digits = size.trim_start_matches(['u', 'e']).split('(').next()?;
                let space =
                    AddressSpace(if digits.is_empty() { 0 } else { digits.parse().ok()? });
                let numbers = numbers()?;
                let (&bits, alignments) = numbers.split_first().filter(|it| *it.0 > 0)?;
                let pointer = alignment(alignments)?;
                if space.is_default() {
                    self.pointer_bits = [bits, *alignments.get(2).unwrap_or(&bits)];
                    self.pointer = pointer;
                } else {
                    self.other_pointers.push((space, (bits, pointer)));
                    let is_odd = alignments.get(2).is_some_and(|&index| index != bits);
                    self.oddly_indexed.extend(is_odd.then_some(space));
                }
                return Some(());
            }
            "a" => {
                let numbers = Vec::from_iter(numbers()?.into_iter().map(|bits| bits.max(8)));
                return alignment(&numbers).map(|it| self.structure = it);
            }
            "i" => &mut self.integers,
            "f" => &mut self.floats,
            "v" => &mut self.vectors,
            _ => return None,
        };
        let bits = size.parse().ok().filter(|bits| (1..1 << 24).contains(bits))?;
        let entry = (bits, alignment(&numbers()?)?);
        match table.binary_search_by_key(&bits, |entry| entry.0) {
            Ok(index) => table[index] = entry,
            Err(index) => table.insert(index, entry),
        }
        Some(())
    }
}

/// From the ABI alignment and any preferred one, in bits.
fn alignment(bits: &[u32]) -> Option<Alignment> {
    let bytes =
        |&bits: &u32| (bits.is_power_of_two() && (8..1 << 16).contains(&bits)).then_some(bits / 8);
    let abi = bytes(bits.first()?)?;
    let preferred = bits.get(1).map_or(Some(abi), bytes)?;
    Some(Alignment { abi: abi.into(), preferred: preferred.into() })
}
