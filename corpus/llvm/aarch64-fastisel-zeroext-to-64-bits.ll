; A `zeroext` argument is taken to be extended to 64 bits, which no caller does.
; target: aarch64
; llc-flags: -O0 -fast-isel -global-isel=0
; wrong-in: 14 16 19 22
; right-in:
; run: @f(3) == 3
define i64 @f(i32 zeroext %x) {
  %r = zext i32 %x to i64
  ret i64 %r
}
