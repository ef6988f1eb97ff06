; A product that is narrowed to `half` becomes an `fma` with +0, which loses the sign of -0.
; target: wave32
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 14 16
; run: @f(-1.0, 0.0) == -0.0
define half @f(float %x, float %y) {
  %product = fmul float %x, %y
  %r = fptrunc float %product to half
  ret half %r
}
