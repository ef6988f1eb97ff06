; A product that has no `contract` is fused with a sum that has.
; target: aarch64
; llc-flags: -O2
; wrong-in: 22
; right-in: 14 16 19
; run: @f(-178.0, 0.1, 2.0)
define float @f(float %x, float %y, float %z) {
  %product = fmul float %x, %y
  %r = fadd contract float %product, %z
  ret float %r
}
