; A `select` of the greater becomes `fmaxnm`, which gives a NaN for a signalling one.
; target: aarch64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0x7f80007f) == 1.0
define float @f(float %x) {
  %greater = fcmp oge float %x, 1.0
  %r = select i1 %greater, float %x, float 1.0
  ret float %r
}
