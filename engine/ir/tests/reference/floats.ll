; The results that LLVM leaves to a choice, and what follows from them.

; A NaN that arithmetic gives is quiet, unless an operand is signalling. It is a NaN in any case.
; run: @sum(1.5, 2.25) == 3.75
; run: @sum(0x7f800000, 0xff800000)
; gives: 0x7fc00000 under 0x7fc00000;
; run: @sum(0x7f800001, 1.0)
; gives: 0x7f800000 under 0x7f800000;0: a NaN;
define float @sum(float %x, float %y) {
  %r = fadd float %x, %y
  ret float %r
}

; run: @stored_sum(0x7f800001, [zero 4])
; gives: at 0: a NaN;
define void @stored_sum(float %x, ptr %p) {
  %r = fadd float %x, 1.0
  store float %r, ptr %p
  ret void
}

; Only the sign changes, even of a signalling NaN.
; run: @negated(0x7c01) == 0xfc01
define half @negated(half %x) {
  %r = fneg half %x
  ret half %r
}

; run: @size_of_nan(0.0)
; gives: 0x7ff8000000000000 under 0xfff8000000000000;
define double @size_of_nan(double %x) {
  %nan = fdiv double %x, %x
  %r = call double @llvm.fabs.f64(double %nan)
  ret double %r
}

; run: @sign_of_nan(0.0)
; gives: 0x3f800000 under 0x7fffffff;
define float @sign_of_nan(float %x) {
  %nan = fdiv float %x, %x
  %r = call float @llvm.copysign.f32(float 1.0, float %nan)
  ret float %r
}

; What is the same for every NaN is defined.
; run: @tests_of_nan(0.0) == {true, true, 2.0, 0}
define { i1, i1, float, i8 } @tests_of_nan(float %x) {
  %nan = fdiv float %x, %x
  %unordered = fcmp uno float %nan, 0.0
  %quiet = call i1 @llvm.is.fpclass.f32(float %nan, i32 2)
  %least = call float @llvm.minnum.f32(float %nan, float 2.0)
  %saturated = call i8 @llvm.fptosi.sat.i8.f32(float %nan)
  %a = insertvalue { i1, i1, float, i8 } poison, i1 %unordered, 0
  %b = insertvalue { i1, i1, float, i8 } %a, i1 %quiet, 1
  %c = insertvalue { i1, i1, float, i8 } %b, float %least, 2
  %d = insertvalue { i1, i1, float, i8 } %c, i8 %saturated, 3
  ret { i1, i1, float, i8 } %d
}

; run: @least(1.0, 0x7fc00000) == 1.0
; run: @least(0.0, -0.0)
; gives: 0x0 under 0x7fffffff;
; run: @least(1.0, 0x7f800001)
; gives: 0: 0x3f800000 or a NaN;
define float @least(float %x, float %y) {
  %r = call float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}

; run: @least_number(0.0, -0.0) == -0.0
; run: @least_number(0x7f800001, 1.0) == 1.0
define float @least_number(float %x, float %y) {
  %r = call float @llvm.minimumnum.f32(float %x, float %y)
  ret float %r
}

; (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24 if fused, and 2^-11 if not.
; run: @maybe_fused(2.0, 2.0, 1.0) == 5.0
; run: @maybe_fused(0x3f800800, 0x3f800800, 0xbf801000)
; gives: 0: 0x33800000 or 0x0;
define float @maybe_fused(float %x, float %y, float %z) {
  %r = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %r
}

; A product may be fused after a change of sign and a trip through memory. The addend has its
; magnitude here, and so is taken for it too.
; run: @contracted(0x3f800800, 0x3f801000)
; gives: 0: 0x0 or 0x33800000 or 0xb3800000;
define float @contracted(float %x, float %z) {
  %cell = alloca float
  %product = fmul contract float %x, %x
  %negative = fneg float %product
  store float %negative, ptr %cell
  %loaded = load float, ptr %cell
  %r = fadd contract float %z, %loaded
  ret float %r
}

; run: @extended(0x3f800800, -1.00048828125)
; gives: 0: 0x0 or 0x3e70000000000000 or
define double @extended(float %x, double %z) {
  %product = fmul contract float %x, %x
  %wide = fpext float %product to double
  %r = fadd contract double %wide, %z
  ret double %r
}

; A compiler may first make a sum of an `fma` by one, and a product of a division by two.
; run: @contracted_into_fma(0x3f800800, 0x3f801000)
; gives: 0: 0x0 or 0xb3800000
define float @contracted_into_fma(float %x, float %z) {
  %product = fmul contract float %x, %x
  %r = call contract float @llvm.fma.f32(float %product, float -1.0, float %z)
  ret float %r
}

; run: @contracted_quotient(0x00000001, 0x00000001)
; gives: 0: 0x1 or 0x2
define float @contracted_quotient(float %x, float %z) {
  %quotient = fdiv contract float %x, 2.0
  %r = fadd contract float %quotient, %z
  ret float %r
}

; A narrow format may stay in a wider one between two steps.
; run: @kept_wide(256.0, 8.0) == 1240.0
; run: @kept_wide(256.0, 8.75)
; gives: 0x0 under 0x0;
define bfloat @kept_wide(bfloat %x, bfloat %y) {
  %difference = fsub contract bfloat %x, %y
  %r = fmul contract bfloat %difference, 5.0
  ret bfloat %r
}

; run: @half_contracted(0x3f800800, 0x3f801000) == 0.0
define float @half_contracted(float %x, float %z) {
  %product = fmul float %x, %x
  %r = fsub contract float %product, %z
  ret float %r
}

; run: @without_zero_signs(1.0, 2.0) == 0.5
; run: @without_zero_signs(0.0, 2.0)
; gives: 0x0 under 0x7fffffff;
; run: @without_zero_signs(1.0, 0.0)
; gives: 0x7f800000 under 0x7fffffff;
define float @without_zero_signs(float %x, float %y) {
  %r = fdiv nsz float %x, %y
  ret float %r
}

; run: @finite(1.0, 2.0) == 2.0
; run: @finite(0x7fc00000, 1.0)
; gives: Poison
; run: @finite(3e38, 2.0)
; gives: Poison
define float @finite(float %x, float %y) {
  %r = fmul nnan ninf float %x, %y
  ret float %r
}

; run: @reassociated(1.0)
; gives: 0x0 under 0x0;
define float @reassociated(float %x) {
  %r = fadd reassoc float %x, 1.0
  ret float %r
}

; run: @sine(1.0)
; gives: 0x0 under 0x0;
define double @sine(double %x) {
  %r = call double @llvm.sin.f64(double %x)
  ret double %r
}

; Passes disagree on whether the arm that is not chosen can make it poison.
; run: @chosen(true, 1.0, 2.0) == 1.0
; run: @chosen(true, 0x7fc00000, 2.0)
; gives: Poison
; run: @chosen(true, 1.0, 0x7fc00000)
; gives: 0x0 under 0x0;
; run: @chosen(true, 0.0, 2.0)
; gives: 0x0 under 0x7fffffff;
define float @chosen(i1 %c, float %x, float %y) {
  %r = select nnan nsz i1 %c, float %x, float %y
  ret float %r
}

; run: @merged(1.0) == 1.0
; run: @merged(0x7f800000)
; gives: Poison
define float @merged(float %x) {
entry:
  br label %next
next:
  %r = phi ninf float [ %x, %entry ]
  ret float %r
}

; run: @classed(1.0) == 1.0
; run: @classed(-0.0)
; gives: Poison
define float @classed(float nofpclass(nzero nan) %x) {
  ret float %x
}

; run: @truncated(-128.9) == -128
; run: @truncated(128.0)
; gives: Poison
define i8 @truncated(double %x) {
  %r = fptosi double %x to i8
  ret i8 %r
}

; run: @exponent(40.0) == 6
; run: @exponent(0x7ff0000000000000)
; gives: 0x0 under 0x0;
define i32 @exponent(double %x) {
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %r = extractvalue { double, i32 } %parts, 1
  ret i32 %r
}

; Each lane has its own set.
; run: @lanes(<0x3f800800, 3.0>, <0xbf801000, 1.0>)
; gives: 0x41200000 under 0xffffffff;0: 0x33800000 or 0x0;
define <2 x float> @lanes(<2 x float> %x, <2 x float> %z) {
  %r = call <2 x float> @llvm.fmuladd.v2f32(<2 x float> %x, <2 x float> %x, <2 x float> %z)
  ret <2 x float> %r
}

; run: @quad_lane(<2.0, 9.0>) == 3.0
define fp128 @quad_lane(<2 x fp128> %x) {
  %roots = call <2 x fp128> @llvm.sqrt.v2f128(<2 x fp128> %x)
  %r = extractelement <2 x fp128> %roots, i32 1
  ret fp128 %r
}

; The x87's encodings that are no number have no meaning.
; run: @doubled(0x3fff8000000000000000) == 0x40008000000000000000
; run: @doubled(0x3fff4000000000000000)
; gives: 0x0 under 0x0;
define x86_fp80 @doubled(i80 %bits) {
  %x = bitcast i80 %bits to x86_fp80
  %r = fadd x86_fp80 %x, %x
  ret x86_fp80 %r
}
