; The high half of an `i128` sum gets a wrong carry.
; target: x86-64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 13 14 15 16 19
; run: @f(0) == 0
define i64 @f(i64 %0) {
  %2 = sext i64 %0 to i128
  %3 = add i128 %2, 0
  %4 = lshr i128 %3, 1
  %5 = trunc i128 %4 to i64
  ret i64 %5
}
