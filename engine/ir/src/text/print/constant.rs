//! Prints types, constants and initialisers. Recursion goes no deeper than types are nested.

use super::{Printer, names};
use crate::ownership::TYPE_NAME;
use crate::text::spelling::float;
use crate::vector::Vector;
use crate::{AddressSpace, AggregateData, Constant, Global, Type, Wide, sign_extend, wide};

/// A struct with more fields than this is printed by name.
const MOST_INLINE_FIELDS: usize = 8;

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        match ty {
            Type::Void => self.text("void"),
            Type::Int(bits) => {
                self.text("i");
                self.number(bits);
            }
            Type::Ptr | Type::PtrIn(_) => self.pointer_to(Type::I8, ty.address_space()),
            Type::Ref => self.reference_type(),
            Type::Float(format) => self.text(format.into()),
            Type::Vector(shape) => self.vector_type(shape, Type::I8),
            Type::Aggregate(_) if self.needs_name(ty) => self.named_type(ty),
            Type::Aggregate(_) => self.aggregate_type(ty),
        }
    }

    /// `pointee` is for lanes that are pointers.
    pub(super) fn vector_type(&mut self, shape: Vector, pointee: Type) {
        self.text(if shape.scalable { "<vscale x " } else { "<" });
        self.number(shape.count);
        self.text(" x ");
        match shape.lane() {
            lane if lane.is_pointer() => self.pointer_to(pointee, lane.address_space()),
            lane => self.ty(lane),
        }
        self.text(">");
    }

    /// Only an old release spells out the pointee.
    pub(super) fn pointer_to(&mut self, pointee: Type, space: AddressSpace) {
        let is_typed = self.release.has_typed_pointers();
        if is_typed {
            self.ty(pointee)
        } else {
            self.text("ptr")
        }
        self.address_space(" ", space, "");
        self.text(if is_typed { "*" } else { "" });
    }

    /// Prints nothing for the default one.
    #[inline]
    pub(super) fn address_space(&mut self, lead: &str, space: AddressSpace, end: &str) {
        if !space.is_default() {
            put!(self, "{lead}addrspace({}){end}", space.0);
        }
    }

    fn pointer_bits(&self) -> u32 {
        self.module.types.layout().pointer_bits()
    }

    /// Spelling out structs within structs could take exponential space. A named struct takes no
    /// fast-math flags.
    fn needs_name(&self, ty: Type) -> bool {
        let types = &self.module.types;
        let holds_struct = |&(mut ty): &Type| {
            while let Some(&AggregateData::Array { element, .. }) = types.aggregate(ty) {
                ty = element;
            }
            ty.is_aggregate()
        };
        matches!(types.aggregate(ty), Some(AggregateData::Struct { fields, .. })
            if fields.len() > MOST_INLINE_FIELDS || fields.iter().any(holds_struct))
            && !types.is_of_floats(ty)
    }

    fn named_type(&mut self, ty: Type) {
        if !self.named_types.contains_key(&ty) {
            let definition = self.aside(|printer| printer.aggregate_type(ty));
            let number = self.named_types.len();
            self.named_types.insert(ty, number);
            self.type_definitions += &format!("%struct.{number} = type {definition}\n");
        }
        self.text("%struct.");
        self.number(self.named_types[&ty]);
    }

    fn reference_type(&mut self) {
        if !std::mem::replace(&mut self.defines_references, true) {
            self.type_definitions += &format!("%{TYPE_NAME} = type {{ ptr }}\n");
        }
        put!(self, "%{TYPE_NAME}");
    }

    pub(super) fn mangled_aggregate(&mut self, ty: Type) {
        let next = self.mangled_aggregates.len();
        let number = *self.mangled_aggregates.entry(ty).or_insert(next);
        self.number(number);
    }

    fn aggregate_type(&mut self, ty: Type) {
        let (open, close) = self.brackets(ty);
        self.text(open);
        match self.module.types.aggregate(ty) {
            Some(&AggregateData::Array { element, length }) => {
                self.number(length);
                self.text(" x ");
                self.ty(element);
            }
            _ => self.list(self.module.types.members(ty), |printer, (field, _)| printer.ty(field)),
        }
        self.text(close);
    }

    pub(super) fn brackets(&self, ty: Type) -> (&'static str, &'static str) {
        match self.module.types.aggregate(ty) {
            Some(AggregateData::Struct { packed: true, .. }) => ("<{ ", " }>"),
            Some(AggregateData::Struct { .. }) => ("{ ", " }"),
            _ => ("[", "]"),
        }
    }

    pub(super) fn scalar(&mut self, ty: Type, bits: u128) {
        match ty {
            Type::BOOL if bits < 2 => self.text(if bits == 1 { "true" } else { "false" }),
            Type::Int(2..=64) => self.number(sign_extend(bits, ty.bits()) as i64),
            Type::Int(65..=128) => self.number(sign_extend(bits, ty.bits())),
            Type::Ptr | Type::PtrIn(_) if bits == 0 => self.text("null"),
            Type::Ptr | Type::PtrIn(_) => {
                let (pointer, width) = (self.aside(|it| it.ty(ty)), self.module.types.bits(ty));
                put!(self, "inttoptr (i{width} {} to {pointer})", sign_extend(bits, width))
            }
            Type::Ref => self.text("zeroinitializer"),
            Type::Float(format) => self.text(&float::constant(format, bits)),
            _ => self.number(bits),
        }
    }

    /// An integer of any width, as a signed number.
    pub(super) fn wide(&mut self, ty: Type, bits: Wide) {
        match ty {
            Type::Int(width @ 1..) if bits.bit_len() == width.into() => {
                put!(self, "-{}", bits.wrapping_neg() & wide::all_ones(width.into()))
            }
            _ => put!(self, "{bits}"),
        }
    }

    /// Prints the type, then the constant.
    pub(super) fn initialiser(&mut self, ty: Type, constant: &Constant) {
        self.ty(ty);
        self.text(" ");
        match *constant {
            Constant::Scalar(bits) => self.scalar(ty, bits),
            Constant::Wide(ref bits) => self.wide(ty, **bits),
            Constant::Zero if ty.is_scalar() => self.scalar(ty, 0),
            Constant::Zero => self.text("zeroinitializer"),
            Constant::Undef => self.text("undef"),
            Constant::Poison => self.text("poison"),
            Constant::Bytes(ref bytes) => {
                self.text("c");
                names::write_quoted(&mut self.out, bytes);
            }
            Constant::Members(ref members) if members.is_empty() => self.text("zeroinitializer"),
            Constant::Members(ref lanes) if ty.is_vector() => {
                self.text("<");
                self.list(lanes, |printer, lane| printer.initialiser(ty.lane(), lane));
                self.text(">");
            }
            Constant::Members(ref members) => {
                let (open, close) = self.brackets(ty);
                self.text(open);
                let members = self.module.types.members(ty).zip(members);
                self.list(members, |printer, ((ty, _), member)| printer.initialiser(ty, member));
                self.text(close);
            }
            Constant::Address { global, offset } if ty.is_pointer() => {
                self.address(ty, global, offset)
            }
            Constant::Address { global, offset } => self.address_as_integer(global, offset),
            Constant::Relative { global, offset, base } => {
                let is_wide = self.pointer_bits() > 32;
                self.text(if is_wide { "trunc (i64 sub (i64 " } else { "sub (i32 " });
                self.address_as_integer(global, offset);
                self.text(if is_wide { ", i64 " } else { ", i32 " });
                self.address_as_integer(base, 0);
                self.text(if is_wide { ") to i32)" } else { ")" });
            }
        }
    }

    fn address(&mut self, ty: Type, global: Global, offset: i64) {
        if offset == 0 {
            return self.global_as(global, ty);
        }
        let (pointer, width) = (self.aside(|it| it.ty(ty)), self.module.types.bits(ty));
        put!(self, "getelementptr (i8, {pointer} ");
        self.global_as(global, ty);
        put!(self, ", i{width} {offset})");
    }

    /// A global's address, with any cast that it needs to have this type.
    pub(super) fn global_as(&mut self, global: Global, ty: Type) {
        let (module, id) = (self.module, global);
        let Some(global) = module.globals.get(id) else { return self.symbol("<missing>") };
        match global.address_space == ty.address_space() {
            false => self.text("addrspacecast ("),
            true if self.release.has_typed_pointers() => self.text("bitcast ("),
            true => return self.symbol(&global.name),
        }
        match module.heading(id) {
            Some((signature, _)) => self.function_pointer(signature),
            None => self.pointer_to(global.ty, global.address_space),
        }
        self.text(" ");
        self.symbol(&global.name);
        self.text(" to ");
        self.ty(ty);
        self.text(")");
    }

    fn address_as_integer(&mut self, global: Global, offset: i64) {
        let (pointer, width) = (self.aside(|it| it.ty(Type::Ptr)), self.pointer_bits());
        put!(self, "ptrtoint ({pointer} ");
        self.address(Type::Ptr, global, offset);
        put!(self, " to i{width})");
    }

    /// A scalable vector with the same bits in each lane.
    pub(super) fn splat(&mut self, ty: Type, bits: u128) {
        let lane = self.aside(|printer| printer.initialiser(ty.lane(), &Constant::Scalar(bits)));
        if self.release.has_splat() {
            return put!(self, "splat ({lane})");
        }
        let [ty, mask] =
            [ty, ty.with_lane(Type::I32)].map(|ty| self.aside(|printer| printer.ty(ty)));
        put!(self, "shufflevector ({ty} insertelement ({ty} poison, {lane}, i32 0), ");
        put!(self, "{ty} poison, {mask} zeroinitializer)");
    }
}
