; `urem` is narrowed by its operands' sign bits.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19
; right-in: 22
target datalayout = "e-i64:64-i128:64"

; run: @f(-1) == 0
define i64 @f(i8 %0) {
  %2 = sext i8 %0 to i64
  %3 = urem i64 %2, 5
  ret i64 %3
}
