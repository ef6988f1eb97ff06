; FastISel takes a `signext i32` argument to be extended to 64 bits.
; target: aarch64
; llc-flags: -O0 -fast-isel -global-isel=0
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(0) == 0
define i64 @f(i32 signext %0) {
  %2 = sext i32 %0 to i64
  ret i64 %2
}
