//! The clues that a program's operations give.

use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::float::{FloatForm, FloatOp, Format};
use phizz_ir::vector::VectorOp;
use phizz_ir::{BinaryOp, CastOp, Extension, Function, Module, Op, Release, Type, UnaryOp, Value};

use crate::clue::{Clue, Clues, Sort};

const PASSED: &str = " passed";

/// Gives an instruction's features.
pub type Describe = fn(&Function, Value) -> Vec<String>;

/// What `describe` says of each instruction, and the conventions and attributes that change how values pass.
pub fn of(module: &Module, describe: Describe) -> Clues {
    let mut features = Vec::new();
    for function in module.functions.values() {
        features.extend(function.all_instructions().flat_map(|value| describe(function, value)));
        features.extend(function.annotations.at(Slot::Convention).map(|it| it.name().into()));
        for parameter in function.signature.parameters.iter().chain([&function.signature.result]) {
            let attributes = parameter.attributes;
            features.extend(
                (attributes.extension != Extension::None).then(|| "extension-attribute".into()),
            );
            features.extend(attributes.byval.map(|_| "byval".into()));
        }
    }
    features.iter().map(|name| Sort::Operation.named(name)).collect()
}

/// For a compiler whose rules say the rest.
pub fn broad(function: &Function, value: Value) -> Vec<String> {
    family(function[value].op).into_iter().map(String::from).collect()
}

/// For a compiler that counts no rules: the operation, with any unusual type, and what feeds it.
/// A return stands for the function's signature and hints. A wrapper says nothing that this does not.
pub fn fine(function: &Function, value: Value) -> Vec<String> {
    let (node, signature) = (&function[value], &function.signature);
    if function.is_artificial {
        return Vec::new();
    } else if node.op == Op::Return {
        let passed = signature.parameters.iter().chain([&signature.result]);
        let kind = |ty: Type| if ty.is_aggregate() { Some("aggregate") } else { peculiarity(ty) };
        let passed = passed.filter_map(|it| Some(format!("{}{PASSED}", kind(it.ty)?)));
        let hints =
            function.annotations.at(Slot::Function).filter(|it| it.meaning == Meaning::Hint);
        return passed.chain(hints.map(|it| it.name().trim_matches('"').into())).collect();
    }
    let (Some(own), Some(kind)) = (name(node.op), family(node.op)) else { return Vec::new() };
    let types = node.operands.iter().map(|&operand| function[operand].ty).chain([node.ty]);
    let types = types.flat_map(|ty| [ty, ty.lane()]);
    // A back end widens or softens an unusual format in one way for all its arithmetic.
    let is_basic =
        matches!(node.op, Op::Float(FloatOp::FAdd | FloatOp::FSub | FloatOp::FMul | FloatOp::FDiv));
    let typed = |ty| format!("{ty} {}", if is_basic { "arithmetic" } else { kind });
    let mut features = Vec::from_iter(types.filter_map(peculiarity).map(typed));
    let source = |&operand: &Value| match function[operand].op {
        Op::Undef | Op::Poison if !node.ty.is_vector() => Some("undef"),
        Op::Global(_) => Some("global"),
        op => family(op).filter(|_| op.is_instruction()),
    };
    features.extend(
        node.operands.iter().filter_map(source).map(|source| format!("{kind} of {source}")),
    );
    features.push(node.opaque_callee().map_or(own, |callee| callee.name()).into());
    features
}

/// The features of a minimal program. The reducer makes parameters and results of an operation's
/// values, so that they are passed says nothing more.
pub fn essential(features: &Clues) -> Clues {
    let is_implied = |feature: &Clue| {
        let Some(ty) = feature.name.strip_suffix(PASSED) else { return false };
        features.iter().any(|it| it != feature && it.name.split(' ').next() == Some(ty))
    };
    features.iter().filter(|it| !is_implied(it)).cloned().collect()
}

fn peculiarity(ty: Type) -> Option<&'static str> {
    Some(match ty {
        _ if let Type::Float(format) = ty.lane()
            && !matches!(format, Format::Single | Format::Double) =>
        {
            format.into()
        }
        Type::Vector(_) if ty.lane().is_pointer() => "pointer-vector",
        Type::Vector(_) if ty.is_scalable() => return None,
        Type::Vector(_) if ty.lane() == Type::BOOL => "mask",
        Type::Vector(_) if !ty.fixed_bits().is_power_of_two() => "odd-vector",
        Type::Vector(_) => "vector",
        Type::Int(129..) => "very-wide",
        Type::Int(65..) => "wide",
        Type::Int(bits) if !matches!(bits, 1 | 8 | 16 | 32 | 64) => "odd-width",
        _ => return None,
    })
}

/// An operation's name, unless it is one that any program may be left with.
pub fn name(op: Op) -> Option<&'static str> {
    (!matches!(op, Op::Jump | Op::Return | Op::Unreachable | Op::Freeze)).then(|| spelling(op))
}

pub fn spelling(op: Op) -> &'static str {
    match op {
        Op::Unary(op) => op.into(),
        Op::Binary(op) => op.into(),
        Op::Cast(op) => op.into(),
        Op::Ownership(op) => op.into(),
        Op::Builtin(builtin) => builtin.into(),
        Op::Vector(VectorOp::Lanes(op, _)) => op.into(),
        Op::Float(op) => op.into(),
        Op::GridIndex(index) => index.name(),
        Op::FixedPoint(op) => op.into(),
        Op::Atomic(atomic) => atomic.op.into(),
        Op::Utility(op) => <&str>::from(op).trim_start_matches("llvm."),
        Op::Vector(
            op @ (VectorOp::Move(_)
            | VectorOp::Transfer(_)
            | VectorOp::Query(_)
            | VectorOp::Explicit(_)
            | VectorOp::ReduceFloats(_)),
        ) => op.portable_name(Release::NEWEST).unwrap_or(op.into()),
        Op::Vector(op) => op.into(),
        op => op.into(),
    }
}

/// The same name for operations that a compiler is likely to treat in one place.
fn family(op: Op) -> Option<&'static str> {
    use BinaryOp::*;
    Some(match op {
        Op::Binary(Add | Sub) => "sum",
        Op::Binary(And | Or | Xor) => "bitwise",
        Op::Binary(Shl | LShr | AShr) => "shift",
        Op::Binary(SMin | SMax | UMin | UMax) => "extremum",
        Op::Binary(op) if op.is_division() => "division",
        Op::Binary(op) if op.is_intrinsic() => "overflow",
        Op::Unary(UnaryOp::Bswap | UnaryOp::BitReverse) => "bit-order",
        Op::Cast(CastOp::ZExt | CastOp::SExt) => "extension",
        Op::Float(op) if op.is_extreme() => "float-extremum",
        Op::Float(FloatOp::FAdd | FloatOp::FSub) => "float-sum",
        Op::Float(FloatOp::Fma | FloatOp::FMulAdd) => "multiply-add",
        Op::Float(FloatOp::FPToSISat | FloatOp::FPToUISat) => "saturating-conversion",
        Op::Float(op) if op.form() == FloatForm::ToInteger => "float-to-integer",
        Op::Float(op) if op.form() == FloatForm::FromInteger => "integer-to-float",
        Op::Float(op) if op.rounds_to_integral() => "rounding",
        Op::Load { .. } | Op::Store { .. } => "access",
        _ => return name(op),
    })
}

/// A feature in the words of the IR, where the name of a family is not one of them.
pub fn in_ir_words(feature: &str) -> String {
    let translate = |word| match word {
        "sum" => "add/sub",
        "bitwise" => "and/or/xor",
        "extremum" => "min/max",
        "division" => "div/rem",
        "overflow" => "overflow/sat",
        "bit-order" => "bswap/bitreverse",
        "extension" => "zext/sext",
        "extension-attribute" => "zeroext/signext",
        "float-extremum" => "fmin/fmax",
        "float-sum" => "fadd/fsub",
        "multiply-add" => "fma/fmuladd",
        "saturating-conversion" => "fptoint.sat",
        "float-to-integer" => "fptosi/fptoui",
        "integer-to-float" => "sitofp/uitofp",
        "access" => "load/store",
        "compare" => "icmp",
        "element-pointer" => "getelementptr",
        "float-compare" => "fcmp",
        "three-way" => "scmp/ucmp",
        "funnel" => "fshl/fshr",
        "extract-value" => "extractvalue",
        "insert-value" => "insertvalue",
        "extract-element" => "extractelement",
        "insert-element" => "insertelement",
        "shuffle" => "shufflevector",
        "broadcast" => "splat",
        "branch" => "br",
        "call-pointer" => "call",
        "masked-load" => "masked.load",
        "masked-store" => "masked.store",
        "active-lane-mask" => "get.active.lane.mask",
        "reduce" => "vector.reduce",
        "reduce-active" => "sve-reduction",
        "opaque" => "target-intrinsic",
        "steps" => "stepvector",
        "scale" => "vscale",
        "mask" => "i1-vector",
        "wide" => "i65-i128",
        "very-wide" => "over-i128",
        word => word,
    };
    Vec::from_iter(feature.split(' ').map(translate)).join(" ")
}

/// The same for the features of operations that differ only in which library function they stand for.
pub fn kin(feature: &str) -> String {
    feature.replace("memmove", "memcpy").replace("memset", "memcpy")
}
