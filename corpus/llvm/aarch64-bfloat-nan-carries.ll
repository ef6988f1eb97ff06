; The rounding of a NaN to `bfloat` carries into the sign, which leaves -0.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19 22
; right-in:
; run: @f(0x7fffffff) == true
define i1 @f(float %x) {
  %square = fmul float %x, %x
  %narrow = fptrunc float %square to bfloat
  %r = fcmp uno bfloat %narrow, %narrow
  ret i1 %r
}
