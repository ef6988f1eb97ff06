; A `bfloat` that is only moved goes through `__truncsfbf2`, which quiets a signalling NaN.
; target: x86-64
; llc-flags: -O0
; wrong-in: 16 19 22
; right-in:
; run: @f(0xff90) == 0xff90
define i16 @f(bfloat %x) {
  %r = bitcast bfloat %x to i16
  ret i16 %r
}
