; The negation of an `fma` becomes `fnmadd`, which negates the terms, and so gives a zero of the other sign.
; target: aarch64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(2.0, 3.0, -6.0) == -0.0
define float @f(float %x, float %y, float %z) {
  %sum = call float @llvm.fma.f32(float %x, float %y, float %z)
  %r = fneg float %sum
  ret float %r
}

declare float @llvm.fma.f32(float, float, float)
