; prints itself
target triple = "aarch64-unknown-linux-gnu"

@halves = global { half, bfloat } { half 0xH7C01, bfloat 0xRBF80 }, align 2
@singles = global [4 x float] [float -0.000000e+00, float 1.500000e+09, float 0x3FB99999A0000000, float 0x7FF4000020000000], align 4
@doubles = global <4 x double> <double 1.000000e-01, double 4.940660e-324, double 0xFFFFFFFFFFFFF, double 0xFFF0000000000000>, align 32
@long = global { x86_fp80, fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }, align 16

; run: @instructions(1.5, -inf, 0x7c01, nan) == -0
define nofpclass(nan ninf) double @instructions(float nofpclass(zero) %x, double %y, half %h, fp128 %q) {
entry:
  %0 = fadd fast float %x, 1.000000e+00
  %1 = fsub reassoc nnan ninf nsz arcp contract float %0, %x
  %2 = fdiv afn float %1, %x, !fpmath !0
  %3 = fneg nsz half %h
  %4 = frem fp128 %q, %q
  %5 = fptrunc nnan fp128 %4 to bfloat
  %6 = fpext half %3 to x86_fp80
  %7 = fptosi x86_fp80 %6 to i200
  %8 = uitofp nneg i200 %7 to double
  %9 = fcmp ninf ult double %8, %y
  %10 = select nnan i1 %9, double %8, double %y
  br label %end
end:
  %11 = phi nsz double [ %10, %entry ]
  ret double %11
}

define <vscale x 2 x bfloat> @intrinsics(<vscale x 2 x bfloat> %v, <3 x half> %w, x86_fp80 %x) {
  %1 = call nsz <vscale x 2 x bfloat> @llvm.maxnum.nxv2bf16(<vscale x 2 x bfloat> %v, <vscale x 2 x bfloat> splat (bfloat 0xR3F80))
  %2 = call <3 x i7> @llvm.fptosi.sat.v3i7.v3f16(<3 x half> %w)
  %3 = call { <3 x half>, <3 x i32> } @llvm.frexp.v3f16.v3i32(<3 x half> %w)
  %4 = call <3 x half> @llvm.powi.v3f16.i32(<3 x half> %w, i32 3)
  %5 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 519)
  %6 = call ninf { x86_fp80, x86_fp80 } @llvm.modf.f80(x86_fp80 %x)
  %7 = tail call fast <vscale x 2 x bfloat> @intrinsics(<vscale x 2 x bfloat> %1, <3 x half> %4, x86_fp80 %x)
  ret <vscale x 2 x bfloat> %7
}

define i1 @constrained(double %x, i32 %n) strictfp {
  %1 = call nnan double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %2 = call double @llvm.experimental.constrained.powi.f64(double %1, i32 %n, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  %3 = call i8 @llvm.experimental.constrained.fptoui.i8.f64(double %2, metadata !"fpexcept.maytrap") strictfp
  %4 = call i1 @llvm.experimental.constrained.fcmps.f64(double %2, double %x, metadata !"ole", metadata !"fpexcept.strict") strictfp
  ret i1 %4
}

define i64 @library(float %x, fp128 %q) {
  %1 = tail call nsz float @fminf(float %x, float noundef %x) nounwind
  %2 = call fp128 @fmodl(fp128 %q, fp128 %q)
  %3 = call i64 @lroundf(float %1)
  ret i64 %3
}

declare <3 x half> @llvm.powi.v3f16.i32(<3 x half>, i32)
declare <3 x i7> @llvm.fptosi.sat.v3i7.v3f16(<3 x half>)
declare <vscale x 2 x bfloat> @llvm.maxnum.nxv2bf16(<vscale x 2 x bfloat>, <vscale x 2 x bfloat>)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare double @llvm.experimental.constrained.powi.f64(double, i32, metadata, metadata)
declare float @fminf(float, float)
declare fp128 @fmodl(fp128, fp128)
declare i1 @llvm.experimental.constrained.fcmps.f64(double, double, metadata, metadata)
declare i1 @llvm.is.fpclass.f80(x86_fp80, i32)
declare i64 @lroundf(float)
declare i8 @llvm.experimental.constrained.fptoui.i8.f64(double, metadata)
declare { <3 x half>, <3 x i32> } @llvm.frexp.v3f16.v3i32(<3 x half>)
declare { x86_fp80, x86_fp80 } @llvm.modf.f80(x86_fp80)

!0 = !{float 2.5}
