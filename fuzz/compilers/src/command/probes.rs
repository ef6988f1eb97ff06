//! The small programs by which phizz learns what a command takes.
//!
//! A probe has several forms, the most demanding first. The first that has nothing ruled out is
//! used. If each has something, the command is taken to lack what the probe would show.

use phizz_ir::text::{self, Release};
use phizz_programs::features::{Feature, Selection};

use crate::llvm::SCALABLE_PROBE;

pub type Forms = &'static [&'static str];

/// One release for each form of the text.
const RELEASES: [Release; 6] =
    [Release::NEWEST, Release(21), Release(19), Release(18), Release(16), Release(14)];

/// What the releases spell differently. The last form has no named feature.
const NOVELTIES: Forms = &[
    "define i1 @f(ptr inreg %p, i32 %x) {\n%a = alloca i32\ncall void @llvm.lifetime.start.p0(ptr %a)
    %t = trunc nuw i32 %x to i8\n%o = or disjoint i8 %t, 1\n%c = icmp samesign ult i8 %o, 9\nret i1 %c\n}",
    "define i1 @f(ptr inreg %p, i32 %x) {
    %t = trunc nuw i32 %x to i8\n%o = or disjoint i8 %t, 1\n%c = icmp samesign ult i8 %o, 9\nret i1 %c\n}",
    "define i1 @f(i32 %x) {
    %t = trunc nuw i32 %x to i8\n%o = or disjoint i8 %t, 1\n%c = icmp samesign ult i8 %o, 9\nret i1 %c\n}",
];
/// With a global, it shows how an `i128` is aligned.
pub const WIDE: Forms = &[
    "@g = global { i8, i128 } { i8 1, i128 u0x2000000000000000000000000000002 }
    define void @f(ptr %p) {\n%x = load i128, ptr %p\n%y = mul i128 %x, %x
    %z = udiv i128 %y, %x\nstore i128 %z, ptr %p\nret void\n}",
    "@g = global { i8, i128 } { i8 1, i128 u0x2000000000000000000000000000002 }
    define void @f(ptr %p) {\n%x = load i128, ptr %p\n%y = add i128 %x, %x\nstore i128 %y, ptr %p\nret void\n}",
    "define i64 @f(i64 %x) {\n%w = sext i64 %x to i128\n%y = add i128 %w, 1
    %z = lshr i128 %y, 32\n%r = trunc i128 %z to i64\nret i64 %r\n}",
];
pub const WIDER: Forms = &[
    "define void @f(ptr %p) {\n%x = load i256, ptr %p\n%y = mul i256 %x, %x
    %z = lshr i256 %y, %x\nstore i256 %z, ptr %p\nret void\n}",
    "define i64 @f(i64 %x) {\n%w = sext i64 %x to i256\n%y = add i256 %w, 1
    %z = lshr i256 %y, %w\n%r = trunc i256 %z to i64\nret i64 %r\n}",
];
pub const VECTORS: Forms = &[
    "define void @f(ptr %p) {
    %x = load <4 x i32>, ptr %p\n%y = mul <4 x i32> %x, %x\nstore <4 x i32> %y, ptr %p\nret void\n}",
    "define i64 @f(i64 %x) {\n%v = bitcast i64 %x to <2 x i32>\n%y = add <2 x i32> %v, %v
    %r = bitcast <2 x i32> %y to i64\nret i64 %r\n}",
];
pub const SCALABLE: Forms = &[
    SCALABLE_PROBE,
    "define <vscale x 4 x i32> @f(<vscale x 4 x i32> %x) {
    %y = add <vscale x 4 x i32> %x, %x\nret <vscale x 4 x i32> %y\n}",
];
pub const OUTSIDE_CALL: Forms = &[
    "declare i32 @g(i32, ...)\ndefine i32 @f(i32 %x) {
    %y = call i32 (i32, ...) @g(i32 %x, i64 1)\nret i32 %y\n}",
    "declare i32 @g(i32)\ndefine i32 @f(i32 %x) {\n%y = call i32 @g(i32 %x)\nret i32 %y\n}",
];
pub const FIXED_POINT: Forms = &[
    "define i32 @f(i32 %x) {\n%y = call i32 @llvm.smul.fix.i32(i32 %x, i32 %x, i32 3)\nret i32 %y\n}",
    "define i32 @f(i32 %x) {\n%y = call i32 @llvm.udiv.fix.i32(i32 9, i32 %x, i32 3)\nret i32 %y\n}",
];
pub const ATOMICS: Forms = &["define i32 @f(ptr %p, i32 %x) {
    %y = atomicrmw nand ptr %p, i32 %x seq_cst, align 4\nfence acquire\nret i32 %y\n}"];
pub const DYNAMIC_ALLOCAS: Forms = &["define void @f(i32 %n) {\n%s = call ptr @llvm.stacksave()
    %p = alloca i8, i32 %n\nstore volatile i8 0, ptr %p\ncall void @llvm.stackrestore(ptr %s)\nret void\n}"];
pub const INVOKES: Forms = &[
    "define void @f() personality ptr @__gxx_personality_v0 {
    invoke void @f() to label %done unwind label %pad\ndone:\nret void
    pad:\n%e = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %e\n}",
    "define void @g() {\nret void\n}\ndefine void @f() personality ptr @__gxx_personality_v0 {
    invoke void @g() to label %done unwind label %pad\ndone:\nret void
    pad:\n%e = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %e\n}",
];
pub const STRINGS: Forms = &[
    "declare i32 @sprintf(ptr, ptr, ...)\ndefine i32 @f(ptr %p, ptr %q) {
    %n = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr %q, i32 1)\nret i32 %n\n}",
    "declare ptr @strcpy(ptr, ptr)\ndefine void @f(ptr %p, ptr %q) {
    %r = call ptr @strcpy(ptr %p, ptr %q)\nret void\n}",
];
pub const VECTOR_INTRINSICS: Forms = &[
    "define void @f(ptr %p) {\n%x = load <4 x i32>, ptr %p
    %y = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %x)\nstore <4 x i32> %y, ptr %p\nret void\n}",
    "define <4 x i32> @f(<4 x i32> %x) {
    %y = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %x)\nret <4 x i32> %y\n}",
    "define <vscale x 4 x i32> @f(<vscale x 4 x i32> %x) {
    %y = call <vscale x 4 x i32> @llvm.vector.reverse.nxv4i32(<vscale x 4 x i32> %x)\nret <vscale x 4 x i32> %y\n}",
];
pub const POINTER_VECTORS: Forms = &["define void @f(ptr %p) {\n%x = load <2 x i32>, ptr %p
    %q = getelementptr i32, ptr %p, <2 x i32> %x\n%m = icmp sgt <2 x i32> %x, zeroinitializer
    %y = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %q, i32 4, <2 x i1> %m, <2 x i32> %x)
    store <2 x i32> %y, ptr %p\nret void\n}"];
/// Another format may take the place of `double`.
pub const FLOATS: Forms = &[
    "define i32 @f(ptr %p, i32 %i) {
    %x = load double, ptr %p\n%y = sitofp i32 %i to double\n%z = fdiv double %x, %y
    %a = call double @llvm.fabs(double %z)\nstore double %a, ptr %p
    %r = fptosi double %z to i32\nret i32 %r\n}",
    "define i32 @f(i32 %i, i32 %j) {\n%x = sitofp i32 %i to double\n%y = sitofp i32 %j to double
    %z = fdiv double %x, %y\n%r = fptosi double %z to i32\nret i32 %r\n}",
];

/// What the probe for SSE2 has.
pub const SSE2_FEATURES: [Feature; 3] =
    [Feature::FixedVectors, Feature::TargetIntrinsics, Feature::Globals];

pub fn form(forms: Forms, selection: Selection) -> Option<&'static str> {
    forms
        .iter()
        .copied()
        .find(|source| selection.admits(&text::parse(source).expect("a probe is valid").module))
}

/// The probe that every command must take.
pub fn first(selection: Selection) -> &'static str {
    form(NOVELTIES, selection).expect("its last form is plain")
}

/// A selection for each form of the first probe.
pub fn plainer_selections() -> [Selection; 3] {
    [&[][..], &[Feature::Allocas], &[Feature::Memory]].map(Selection::without)
}

/// Those that a probe tells apart, the newest first. Of several that spell it alike, the oldest
/// stays, since a newer release reads its text too.
pub fn releases(source: &str) -> impl Iterator<Item = Release> {
    let program = text::parse(source).expect("a probe is valid");
    let texts = RELEASES.map(|release| text::for_release(&program, release));
    (0..RELEASES.len())
        .filter(move |&at| texts.get(at + 1) != Some(&texts[at]))
        .map(|at| RELEASES[at])
}

#[cfg(test)]
mod tests {
    use phizz_programs::features::FeatureSet;

    use super::*;

    #[test]
    fn a_feature_that_is_asked_for_has_a_probe() {
        use Feature::*;
        for (feature, forms) in [
            (WideIntegers, WIDE),
            (HugeIntegers, WIDER),
            (FixedVectors, VECTORS),
            (ScalableVectors, SCALABLE),
            (ExternalCalls, OUTSIDE_CALL),
            (FixedPoint, FIXED_POINT),
            (Atomics, ATOMICS),
            (DynamicAllocas, DYNAMIC_ALLOCAS),
            (Invokes, INVOKES),
            (StringFunctions, STRINGS),
            (VectorIntrinsics, VECTOR_INTRINSICS),
            (PointerVectors, POINTER_VECTORS),
            (Floats, FLOATS),
        ] {
            assert!(form(forms, Selection::new(&[feature], &[]).unwrap()).is_some(), "{feature}");
            assert_eq!(form(forms, Selection::without(&[feature])), None, "{feature}");
            forms
                .iter()
                .for_each(|source| assert_eq!(text::parse(source).unwrap().module.skipped, []));
        }
    }

    #[test]
    fn a_plainer_first_probe_tells_fewer_releases_apart() {
        let numbers = |selection| Vec::from_iter(releases(first(selection)).map(|it| it.0));
        assert!(releases(first(Selection::default())).eq(RELEASES));
        assert_eq!(
            numbers(Selection::without(&Vec::from_iter(FeatureSet::all().iter()))),
            [21, 19, 18, 14]
        );
    }
}
