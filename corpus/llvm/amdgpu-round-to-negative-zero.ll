; `round` of a small negative number gives +0.
; target: wave32
; llc-flags: -O2
; wrong-in: 14 16
; right-in: 19 22
; run: @f(-0.25) == -0.0
define float @f(float %x) {
  %r = call float @llvm.round.f32(float %x)
  ret float %r
}

declare float @llvm.round.f32(float)
