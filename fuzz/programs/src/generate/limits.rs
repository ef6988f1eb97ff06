//! Whether a compiler takes an instruction that the generator did not make, by the rules that the
//! generator keeps to.
//!
//! A module that the compiler is known to take widens them: its types may be used anywhere, and its
//! operations on the types that they have there.

use phizz_ir::annotation::Meaning;
use phizz_ir::atomic::AtomicOp;
use phizz_ir::float::{FloatForm, FloatOp};
use phizz_ir::opaque::{CalleeKind, Probe};
use phizz_ir::vector::{Movement, VectorOp};
use phizz_ir::{Builtin, CastOp, Flags, Function, Module, Node, Op, Type, Types};

use super::floats::BASIC;
use super::vectors::{is_storable, takes_type};
use super::{Features, Settings, wave};
use crate::case::Case;

/// The flags that make an operation the call of a function, which exists only for some types.
const SPELLINGS: Flags = Flags::CONSTRAINED.union(Flags::LIBRARY);

pub struct Limits<'a> {
    pub settings: &'a Settings,
    features: Features,
    known: &'a Case,
}

impl<'a> Limits<'a> {
    /// The modules that it is asked about must keep the handles of `known`'s aggregates.
    pub fn new(settings: &'a Settings, known: &'a Case) -> Limits<'a> {
        let excluded = if settings.target.is_wave() { wave::EXCLUDED } else { Features::empty() };
        Limits { settings, features: settings.features - excluded, known }
    }

    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// The target's own intrinsics that a function may call. Of one that chooses its processor, none is known.
    pub fn repertoire(&self, function: &Function) -> &'a [Probe] {
        let is_answered =
            self.known.module.oracle.is_some() && !function.annotations.has(&Meaning::Processor);
        self.settings.repertoire.as_ref().filter(|_| is_answered).map_or(&[], |it| &it.probes)
    }

    pub fn takes_module(&self, module: &Module) -> bool {
        module.functions.values().all(|function| {
            function.nodes().all(|node| self.takes_instruction(&module.types, function, node))
        })
    }

    pub fn takes_instruction(&self, types: &Types, function: &Function, node: &Node) -> bool {
        let mut used = operand_types(function, node).chain([node.ty]);
        let is_pair = matches!(node.op, Op::Overflow(_) | Op::ExtractValue(_));
        used.all(|ty| self.takes_leaves(types, ty, is_pair)) && self.takes_operation(function, node)
            || self.knows(function, node)
    }

    fn takes_leaves(&self, types: &Types, ty: Type, is_pair: bool) -> bool {
        let Some(data) = types.aggregate(ty) else { return self.takes_type(ty) };
        (is_pair || self.has(Features::AGGREGATES))
            && !types.is_scalable(ty)
            && data.member_types().iter().all(|&member| self.takes_leaves(types, member, false))
            || self.knows_type(ty)
    }

    /// For any type but an aggregate.
    pub fn takes_type(&self, ty: Type) -> bool {
        self.takes_lane(ty) && self.takes_shape(ty) || self.knows_type(ty)
    }

    fn takes_lane(&self, ty: Type) -> bool {
        match ty.lane() {
            Type::Void | Type::Ptr => !ty.is_vector(),
            Type::Int(bits) => {
                (bits <= self.settings.widest_integer || self.has(Features::WIDE_INTEGERS))
                    && (bits == 1
                        || bits >= 8 && bits.is_power_of_two()
                        || self.has(Features::ODD_WIDTHS))
            }
            Type::Float(_) if self.has(Features::FLOAT_ARITHMETIC) => {
                self.settings.takes_floats(ty)
            }
            Type::FLOAT | Type::DOUBLE => {
                self.has(Features::FLOATS) && (!ty.is_scalable() || ty.is_packed())
            }
            _ => false,
        }
    }

    fn takes_shape(&self, ty: Type) -> bool {
        let Some(shape) = ty.as_vector() else { return true };
        let settings = self.settings;
        let has_shape = match shape.scalable {
            true => {
                settings.scalable_vectors
                    && settings.target.scalable_vectors.is_some()
                    && self.known.headers.vector_length.is_some()
            }
            false => {
                settings.fixed_vectors
                    && (shape.count.is_power_of_two() || self.has(Features::ODD_WIDTHS))
            }
        };
        let data = if ty.lane() == Type::BOOL { ty.with_lane(Type::I8) } else { ty };
        has_shape && takes_type(settings, self.features, data)
    }

    fn takes_operation(&self, function: &Function, node: &Node) -> bool {
        let (settings, op, ty) = (self.settings, node.op, node.ty);
        let first = operand_types(function, node).next().unwrap_or(ty);
        if !settings.release.has_operation(op, first) {
            return false;
        }
        match op {
            _ if node.flags.intersects(SPELLINGS) => false,
            Op::Cast(CastOp::Bitcast) if ty.is_scalable() => {
                [first, ty].iter().all(|&it| !it.is_predicate() && settings.takes(op, it))
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => self.has(Features::MEMORY),
            Op::Cast(cast) => cast != CastOp::AddrSpaceCast,
            Op::Unary(_) | Op::Binary(_) | Op::Overflow(_) | Op::ThreeWay(_) | Op::Funnel(_) => {
                settings.takes(op, first)
            }
            Op::Compare(_) => settings.takes(op, first),
            Op::FixedPoint(op) => {
                let scale = function.constant_bits(node.operands[2]);
                self.has(Features::FIXED_POINT)
                    && settings.greatest_scale(op, ty).map(u128::from) >= scale
            }
            Op::Float(op) => self.takes_on_floats(op, function, node),
            Op::FloatCompare(_) => self.computes(FloatOp::FSub, first),
            Op::Vector(op) => self.takes_on_vectors(op, function, node),
            Op::Load { alignment } => self.takes_access(ty, alignment),
            Op::Store { alignment } => self.takes_access(first, alignment),
            Op::Alloca { .. } | Op::ElementPointer(_) => self.has(Features::MEMORY),
            Op::Atomic(atomic) => {
                let accessed = match atomic.op {
                    AtomicOp::Load => ty,
                    AtomicOp::Store => first,
                    _ => operand_types(function, node).last().unwrap_or(Type::I8),
                };
                let widest = settings.layout.pointer_bits().min(8 * atomic.alignment);
                self.has(Features::ATOMICS) && accessed.is_int() && accessed.bits() <= widest
            }
            Op::Builtin(builtin) => match builtin {
                Builtin::Memcpy | Builtin::Memmove | Builtin::Memset => {
                    self.has(Features::BLOCK_MEMORY)
                }
                Builtin::Memcmp | Builtin::Bcmp | Builtin::Strlen => self.has(Features::LIBRARY),
                Builtin::LoadRelative => self.has(Features::RELATIVE_TABLES),
                Builtin::LifetimeStart | Builtin::LifetimeEnd | Builtin::Assume => true,
                Builtin::Hint => false,
            },
            Op::Opaque => self.repertoire(function).iter().any(|probe| {
                node.opaque_callee().is_some_and(|callee| {
                    matches!(&callee.kind, CalleeKind::Intrinsic { name, .. } if *name == probe.name)
                })
            }),
            Op::Call(_) => self.has(Features::CALLS),
            Op::Switch => self.has(Features::SWITCHES),
            Op::Select | Op::Freeze | Op::Phi | Op::ExtractValue(_) | Op::InsertValue(_) => true,
            Op::Jump | Op::Branch | Op::Return | Op::Unreachable => true,
            _ => false,
        }
    }

    fn takes_access(&self, ty: Type, alignment: u32) -> bool {
        self.has(Features::MEMORY)
            && (!ty.is_vector()
                || ty.lane().is_pointer()
                || ty.is_fixed_vector() && ty.lane().bits().is_multiple_of(8)
                || is_storable(ty) && 8 * alignment >= ty.lane().bits())
    }

    fn computes(&self, op: FloatOp, ty: Type) -> bool {
        (self.has(Features::FLOAT_ARITHMETIC) || ty.is_scalable() && BASIC.contains(&op))
            && self.settings.takes_on_floats(op, ty)
    }

    fn takes_on_floats(&self, op: FloatOp, function: &Function, node: &Node) -> bool {
        use FloatOp::*;
        let (first, last) =
            (function[node.operands[0]].ty, function[node.operands[node.operands.len() - 1]].ty);
        let (floats, other) =
            if first.lane().is_float() { (first, node.ty) } else { (node.ty, first) };
        self.computes(op, floats)
            && match op.form() {
                _ if matches!(op, ToHalfBits | FromHalfBits) => false,
                _ if matches!(op, LRound | LRint) => {
                    other.lane() == self.settings.layout.pointer_integer()
                }
                _ if matches!(op, LLRound | LLRint) => other.lane() == Type::I64,
                form if form.converts() => self.settings.may_convert(self.features, floats, other),
                FloatForm::Power => last.lane() == Type::I32,
                form => form != FloatForm::WithExponent,
            }
    }

    fn takes_on_vectors(&self, op: VectorOp, function: &Function, node: &Node) -> bool {
        use VectorOp::*;
        let settings = self.settings;
        let vectors = || operand_types(function, node).chain([node.ty]).filter(|ty| ty.is_vector());
        let data = vectors().find(|ty| ty.lane().is_number() && ty.lane() != Type::BOOL);
        let Some(data) = data.or_else(|| vectors().next()) else { return false };
        match op {
            _ if op.is_sve_intrinsic() => {
                settings.target.scalable_vectors.is_some_and(|it| it.has_sve_intrinsics)
                    && vectors()
                        .all(|ty| ty.is_predicate() || ty.is_packed() && ty.lane() != Type::HALF)
            }
            Shuffle => true,
            _ if data.lane().is_pointer() => false,
            Broadcast => vectors().all(|ty| ty == data),
            ExtractElement | InsertElement | Reduce(_) | Steps => settings.takes(node.op, data),
            Product => !data.is_scalable(),
            ReduceFloats(op) => {
                self.has(Features::FLOAT_ARITHMETIC)
                    && settings.takes_on_floats(op, data)
                    && !settings.lacks(&format!("reduce.{}", <&str>::from(op)), data)
            }
            MaskedLoad | MaskedStore => {
                self.has(Features::MEMORY) && !data.is_scalable() && is_storable(data)
            }
            Move(Movement::Reverse | Movement::Splice | Movement::Slide(_)) | Explicit(_) => {
                let takes_plain = |plain: Op| match plain {
                    Op::Float(op) => {
                        matches!(op.form(), FloatForm::Alike(_)) && self.computes(op, data)
                    }
                    _ => settings.takes(plain, data),
                };
                self.has(Features::VECTOR_INTRINSICS)
                    && settings.compiles(op, data)
                    && !matches!(op, Explicit(op) if !op.plain().is_none_or(takes_plain))
            }
            _ => false,
        }
    }

    fn known_functions(&self) -> impl Iterator<Item = &Function> {
        self.known.module.functions.values()
    }

    fn knows_type(&self, ty: Type) -> bool {
        self.known_functions().flat_map(Function::nodes_in_use).any(|node| node.ty == ty)
    }

    /// Whether the known module has the same operation on the same types.
    fn knows(&self, function: &Function, node: &Node) -> bool {
        self.known_functions().any(|home| {
            home.nodes().any(|other| {
                (other.op, other.ty, other.flags & SPELLINGS)
                    == (node.op, node.ty, node.flags & SPELLINGS)
                    && operand_types(home, other).eq(operand_types(function, node))
                    && other.opaque_callee() == node.opaque_callee()
            })
        })
    }
}

fn operand_types(function: &Function, node: &Node) -> impl Iterator<Item = Type> {
    node.operands.iter().map(|&operand| function[operand].ty)
}
