; The third `double` of a result is returned on the x87's stack, which quiets a signalling NaN.
; target: x86-64
; llc-flags: -O0
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0x7ff0000000000630)
define [4 x double] @f(double %x) {
  %r = insertvalue [4 x double] zeroinitializer, double %x, 2
  ret [4 x double] %r
}
