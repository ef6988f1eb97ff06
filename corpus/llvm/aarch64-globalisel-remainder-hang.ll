; The combiner never finishes with `srem i2 %x, 1`.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 13 14 15 16 19
; run: @f(0) == 0
define i2 @f(i2 %0) {
  %2 = srem i2 %0, 1
  ret i2 %2
}
