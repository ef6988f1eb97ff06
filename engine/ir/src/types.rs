//! Types and their layout in memory.
//!
//! Aggregates are interned by structure, so two types are equal exactly when their handles are.
//! Alignments and the width of a pointer come from the [`DataLayout`]. Sizes and offsets are those
//! where `vscale` is 1, and [`Types::scale`] gives the factor for any other.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::Signature;
use crate::float::Format;
use crate::vector::Vector;
use crate::wide::LIMB_BITS;
use crate::{Alignment, DataLayout};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Void,
    /// An integer of 1 to 1,024 bits. See [`crate::wide`].
    Int(u16),
    /// A pointer in address space 0.
    Ptr,
    /// A pointer in any other.
    PtrIn(AddressSpace),
    /// A reference to a counted object. See [`crate::ownership`].
    Ref,
    Float(Format),
    Aggregate(Aggregate),
    Vector(Vector),
}

/// [`DataLayout::home`] gives its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AddressSpace(pub u32);

impl AddressSpace {
    pub fn is_default(self) -> bool {
        self.0 == 0
    }

    /// The type of its pointers.
    pub fn pointer(self) -> Type {
        if self.is_default() { Type::Ptr } else { Type::PtrIn(self) }
    }
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);
    pub const I128: Type = Type::Int(128);
    pub const HALF: Type = Type::Float(Format::Half);
    pub const BFLOAT: Type = Type::Float(Format::BFloat);
    pub const FLOAT: Type = Type::Float(Format::Single);
    pub const DOUBLE: Type = Type::Float(Format::Double);
    pub const X86_FP80: Type = Type::Float(Format::Extended);
    pub const FP128: Type = Type::Float(Format::Quad);

    /// The width of an integer or a float, and 0 for a type that is no scalar.
    ///
    /// # Panics
    /// For a pointer or a reference, whose width only [`Types::bits`] knows.
    #[inline]
    #[track_caller]
    pub fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits.into(),
            Type::Float(format) => format.bits(),
            Type::Ptr | Type::PtrIn(_) | Type::Ref => {
                panic!("the width of a pointer depends on the data layout")
            }
            Type::Void | Type::Aggregate(_) | Type::Vector(_) => 0,
        }
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Type::Void | Type::Aggregate(_) | Type::Vector(_))
    }

    /// In any address space.
    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Ptr | Type::PtrIn(_))
    }

    /// That of a pointer, and the default for any other type.
    pub fn address_space(self) -> AddressSpace {
        if let Type::PtrIn(space) = self { space } else { AddressSpace::default() }
    }

    /// With a pointer or a lane in any address space taken for `ptr`.
    pub(crate) fn without_address_space(self) -> Type {
        if self.lane().is_pointer() { self.with_lane(Type::Ptr) } else { self }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float(_))
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<Format> {
        if let Type::Float(format) = self { Some(format) } else { None }
    }

    /// Whether it is an integer of over 128 bits.
    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Int(129..))
    }

    /// The types of a wide integer's [limbs](crate::wide). Any other type is its own one limb.
    pub fn limbs(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        let width = if self.is_wide() { self.bits() } else { 1 };
        (0..width).step_by(LIMB_BITS as usize).map(move |start| match self.is_wide() {
            true => Type::Int((width - start).min(LIMB_BITS) as u16),
            false => self,
        })
    }

    /// An integer or a float.
    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Aggregate(_))
    }
}

/// The low `bits` bits, as far as a `u128` has them. There is at least one.
#[inline]
pub fn mask(bits: u32) -> u128 {
    u128::MAX >> 128u32.saturating_sub(bits)
}

/// Reads the low `bits` bits of `value` as a signed number. They are 1 to 128.
#[inline]
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

/// A struct or array type, interned in [`Types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Aggregate(u32);
entity_impl!(Aggregate, "aggregate");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AggregateData {
    Struct { fields: Vec<Type>, packed: bool },
    Array { element: Type, length: u64 },
}

impl AggregateData {
    /// The types of its fields, or the one type of its elements.
    pub fn member_types(&self) -> &[Type] {
        match self {
            AggregateData::Struct { fields, .. } => fields,
            AggregateData::Array { element, .. } => std::slice::from_ref(element),
        }
    }
}

#[derive(Clone, Debug)]
struct LaidOut {
    data: AggregateData,
    size: u64,
    alignment: Alignment,
    /// Empty for an array.
    field_offsets: Vec<u64>,
    is_trivial: bool,
    holds_vectors: bool,
    is_scalable: bool,
    has_layout: bool,
}

/// The aggregate types of a module. Sizes saturate at `u64::MAX`.
#[derive(Clone, Debug, Default)]
pub struct Types {
    layout: DataLayout,
    aggregates: PrimaryMap<Aggregate, LaidOut>,
    interned: FxHashMap<AggregateData, Aggregate>,
    signatures: PrimaryMap<SignatureId, Signature>,
    interned_signatures: FxHashMap<Signature, SignatureId>,
}

/// The signature of a declared function, or of a call through a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

impl Types {
    pub fn new(layout: DataLayout) -> Types {
        Types { layout, ..Types::default() }
    }

    pub fn intern_signature(&mut self, signature: Signature) -> SignatureId {
        let entry = self.interned_signatures.entry(signature);
        *entry.or_insert_with_key(|signature| self.signatures.push(signature.clone()))
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id]
    }

    pub fn intern(&mut self, data: AggregateData) -> Type {
        if let Some(&known) = self.interned.get(&data) {
            return Type::Aggregate(known);
        }
        let aggregate = self.aggregates.push(self.lay_out(data.clone()));
        self.interned.insert(data, aggregate);
        Type::Aggregate(aggregate)
    }

    pub fn structure(&mut self, fields: &[Type]) -> Type {
        self.intern(AggregateData::Struct { fields: fields.to_vec(), packed: false })
    }

    pub fn array(&mut self, element: Type, length: u64) -> Type {
        self.intern(AggregateData::Array { element, length })
    }

    /// What an aggregate type consists of; `None` for any other type.
    pub fn aggregate(&self, ty: Type) -> Option<&AggregateData> {
        match ty {
            Type::Aggregate(aggregate) => Some(&self.aggregates[aggregate].data),
            _ => None,
        }
    }

    /// Every type that is a field or an element of an aggregate.
    pub(crate) fn member_types(&self) -> impl Iterator<Item = Type> {
        self.aggregates.values().flat_map(|laid_out| laid_out.data.member_types()).copied()
    }

    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// The width of a scalar, and 0 for any other type.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        self.layout.bits(ty)
    }

    /// The width of a scalar or of a whole fixed vector, and 0 for any other type.
    #[inline]
    pub fn fixed_bits(&self, ty: Type) -> u32 {
        if ty.is_scalable() { 0 } else { self.least_bits(ty) }
    }

    /// As [`Types::fixed_bits`], but gives the width of a scalable vector where `vscale` is 1.
    #[inline]
    pub fn least_bits(&self, ty: Type) -> u32 {
        match ty {
            Type::Vector(shape) => u32::from(shape.count) * self.bits(shape.lane()),
            _ => self.bits(ty),
        }
    }

    /// Whether a type is a scalable vector, or holds one.
    #[inline]
    pub fn is_scalable(&self, ty: Type) -> bool {
        match ty {
            Type::Aggregate(aggregate) => self.aggregates[aggregate].is_scalable,
            _ => ty.is_scalable(),
        }
    }

    /// Whether memory can hold a type. A scalable struct must be of one vector type.
    #[inline]
    pub fn has_layout(&self, ty: Type) -> bool {
        !matches!(ty, Type::Aggregate(aggregate) if !self.aggregates[aggregate].has_layout)
    }

    /// The factor by which the size of a type, and each offset in it, grows with `vscale`.
    pub fn scale(&self, ty: Type, vscale: u32) -> u64 {
        if self.is_scalable(ty) { vscale.into() } else { 1 }
    }

    pub fn size_at(&self, ty: Type, vscale: u32) -> u64 {
        self.size(ty).saturating_mul(self.scale(ty, vscale))
    }

    pub fn store_size_at(&self, ty: Type, vscale: u32) -> u64 {
        self.store_size(ty).saturating_mul(self.scale(ty, vscale))
    }

    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        // Members are interned before the aggregates that hold them.
        for aggregate in self.aggregates.keys() {
            self.aggregates[aggregate] = self.lay_out(self.aggregates[aggregate].data.clone());
        }
    }

    /// The distance in bytes between neighbours in an array.
    pub fn size(&self, ty: Type) -> u64 {
        match ty {
            Type::Aggregate(aggregate) => self.aggregates[aggregate].size,
            _ => self.store_size(ty).next_multiple_of(self.alignment(ty)),
        }
    }

    /// The number of bytes that a store may write. A vector's lanes have no padding between them.
    pub fn store_size(&self, ty: Type) -> u64 {
        match ty {
            Type::Aggregate(aggregate) => self.aggregates[aggregate].size,
            _ => self.least_bits(ty).div_ceil(8).into(),
        }
    }

    /// The ABI alignment.
    pub fn alignment(&self, ty: Type) -> u64 {
        self.alignments(ty).abi
    }

    #[inline]
    pub fn alignments(&self, ty: Type) -> Alignment {
        match ty {
            Type::Int(bits) => self.layout.integer(bits.into()),
            Type::Ptr | Type::PtrIn(_) | Type::Ref => self.layout.pointer(ty.address_space()).1,
            Type::Aggregate(aggregate) => self.aggregates[aggregate].alignment,
            Type::Vector(_) => self.layout.vector(self.least_bits(ty)),
            Type::Float(_) => self.layout.float(ty.bits()),
            Type::Void => Alignment::of(1),
        }
    }

    /// Whether every aggregate has the same size and offsets under a compatible layout.
    pub fn aggregates_agree_with(&self, layout: &DataLayout) -> bool {
        let mut other = self.clone();
        other.set_layout(layout.clone());
        let mut pairs = self.aggregates.values().zip(other.aggregates.values());
        self.layout.is_compatible_with(layout)
            && pairs.all(|(ours, theirs)| {
                (ours.size, &ours.field_offsets) == (theirs.size, &theirs.field_offsets)
            })
    }

    /// Whether a type holds no reference, so that its values have no owner.
    #[inline]
    pub fn is_trivial(&self, ty: Type) -> bool {
        match ty {
            Type::Aggregate(aggregate) => self.aggregates[aggregate].is_trivial,
            _ => ty != Type::Ref,
        }
    }

    /// Whether a type is an aggregate with a vector in it, at any depth.
    pub fn holds_vectors(&self, ty: Type) -> bool {
        matches!(ty, Type::Aggregate(aggregate) if self.aggregates[aggregate].holds_vectors)
    }

    /// Whether LLVM takes fast-math flags and `nofpclass` for a type: a float or a vector of them,
    /// arrays of that at any depth, or a struct of one such scalar or vector type.
    pub fn is_of_floats(&self, mut ty: Type) -> bool {
        if let Some(AggregateData::Struct { fields, .. }) = self.aggregate(ty) {
            return fields.first().is_some_and(|&first| {
                first.lane().is_float() && fields.iter().all(|&field| field == first)
            });
        }
        while let Some(&AggregateData::Array { element, .. }) = self.aggregate(ty) {
            ty = element;
        }
        ty.lane().is_float()
    }

    /// What an index of `getelementptr` steps over in an array or a vector.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.aggregate(ty) {
            Some(&AggregateData::Array { element, .. }) => Some(element),
            _ => ty.as_vector().map(Vector::lane),
        }
    }

    /// The number of fields or elements; 0 for a scalar.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.aggregate(ty) {
            Some(AggregateData::Struct { fields, .. }) => fields.len() as u64,
            Some(AggregateData::Array { length, .. }) => *length,
            None => 0,
        }
    }

    /// The type and byte offset of a field or element, if there is one at `index`.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let Type::Aggregate(aggregate) = ty else { return None };
        let laid_out = &self.aggregates[aggregate];
        match laid_out.data {
            AggregateData::Struct { ref fields, .. } => {
                let index = usize::try_from(index).ok()?;
                Some((*fields.get(index)?, laid_out.field_offsets[index]))
            }
            AggregateData::Array { element, length } => {
                (index < length).then(|| (element, index.saturating_mul(self.size(element))))
            }
        }
    }

    /// The types and byte offsets of all fields or elements.
    pub fn members(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// The number of scalars in a value of this type. A vector counts as one.
    pub fn leaf_count(&self, ty: Type) -> u64 {
        match self.aggregate(ty) {
            Some(AggregateData::Struct { fields, .. }) => {
                fields.iter().fold(0, |sum, &field| sum.saturating_add(self.leaf_count(field)))
            }
            Some(&AggregateData::Array { element, length }) => {
                length.saturating_mul(self.leaf_count(element))
            }
            None => u64::from(ty != Type::Void),
        }
    }

    /// The position among the leaves of `ty` at which member `index` starts.
    pub fn first_leaf(&self, ty: Type, index: u64) -> u64 {
        match self.aggregate(ty) {
            Some(&AggregateData::Array { element, .. }) => index * self.leaf_count(element),
            _ => self.members(ty).take(index as usize).map(|(ty, _)| self.leaf_count(ty)).sum(),
        }
    }

    /// The scalars in a value of this type, depth first, with their byte offsets.
    pub fn leaves(&self, ty: Type) -> Vec<(Type, u64)> {
        let mut leaves = Vec::new();
        self.collect_leaves(ty, 0, &mut leaves);
        leaves
    }

    /// The types of the scalars in an outcome's result: the leaves, with a fixed vector's lanes in
    /// its place, and a wide integer's limbs. A scalable vector gives one lane, which stands for all.
    pub fn scalars(&self, ty: Type) -> Vec<Type> {
        self.scalars_by(ty, |leaf| leaf.fixed_lanes().unwrap_or(1))
    }

    /// The same, with all the lanes that a scalable vector has at this `vscale`.
    pub fn scalars_at(&self, ty: Type, vscale: u32) -> Vec<Type> {
        self.scalars_by(ty, |leaf| leaf.as_vector().map_or(1, |shape| shape.length(vscale)))
    }

    fn scalars_by(&self, ty: Type, count: impl Fn(Type) -> usize) -> Vec<Type> {
        let lanes = |(leaf, _): (Type, u64)| std::iter::repeat_n(leaf.lane(), count(leaf));
        self.leaves(ty).into_iter().flat_map(lanes).flat_map(Type::limbs).collect()
    }

    fn collect_leaves(&self, ty: Type, offset: u64, leaves: &mut Vec<(Type, u64)>) {
        if ty.is_scalar() || ty.is_vector() {
            leaves.push((ty, offset));
        } else if self.size(ty) > 0 {
            for (member, member_offset) in self.members(ty) {
                self.collect_leaves(member, offset + member_offset, leaves);
            }
        }
    }

    fn lay_out(&self, data: AggregateData) -> LaidOut {
        let round_up = |size: u64, to| size.checked_next_multiple_of(to).unwrap_or(u64::MAX);
        let (mut size, mut alignment, mut field_offsets) = (0, 1, Vec::new());
        let mut least = self.layout.structure();
        match data {
            AggregateData::Struct { ref fields, packed } => {
                least.abi = if packed { 1 } else { least.abi };
                for &field in fields {
                    let field_alignment = if packed { 1 } else { self.alignment(field) };
                    let offset = round_up(size, field_alignment);
                    field_offsets.push(offset);
                    size = offset.saturating_add(self.size(field));
                    alignment = alignment.max(field_alignment);
                }
            }
            AggregateData::Array { element, length } => {
                size = length.saturating_mul(self.size(element));
                least = self.alignments(element);
            }
        }
        let is_empty = matches!(data, AggregateData::Array { length: 0, .. });
        let members = if is_empty { &[] } else { data.member_types() };
        let is_trivial = members.iter().all(|&ty| self.is_trivial(ty));
        let holds_vectors =
            data.member_types().iter().any(|&ty| ty.is_vector() || self.holds_vectors(ty));
        let alignment =
            Alignment { abi: least.abi.max(alignment), preferred: least.preferred.max(alignment) };
        let size = round_up(size, alignment.abi);
        let is_scalable = data.member_types().iter().any(|&ty| self.is_scalable(ty));
        let has_layout = match &data {
            AggregateData::Array { element, .. } => self.has_layout(*element),
            AggregateData::Struct { fields, .. } => {
                !is_scalable
                    || fields.iter().all(|&field| field.is_scalable() && field == fields[0])
            }
        };
        LaidOut {
            data,
            size,
            alignment,
            field_offsets,
            is_trivial,
            holds_vectors,
            is_scalable,
            has_layout,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_widths_take_the_next_alignment() {
        let types = Types::default();
        let facts = |bits| {
            let ty = Type::Int(bits);
            (types.store_size(ty), types.size(ty), types.alignment(ty))
        };
        assert_eq!(facts(1), (1, 1, 1));
        assert_eq!(facts(20), (3, 4, 4));
        assert_eq!(facts(33), (5, 8, 8));
        assert_eq!(facts(65), (9, 16, 16));
    }

    #[test]
    fn a_new_layout_moves_nested_fields() {
        let mut types = Types::default();
        let pair = types.structure(&[Type::I64, Type::I128]);
        let pairs = types.array(pair, 2);
        assert_eq!(types.leaves(pairs)[3], (Type::I128, 48));
        types.set_layout(DataLayout::with_wide_alignment(8));
        assert_eq!(types.leaves(pairs)[3], (Type::I128, 32));
    }
}
