; Two shifts by 8 are taken for a swap of 16 bits, though higher bits take part.
; target: x86-64
; llc-flags: -O2
; wrong-in: 13 14
; right-in: 15 16 19 22
target datalayout = "e-i64:64-i128:64"

; run: @f(-9) == -1
define i32 @f(i32 %0) {
  %2 = shl i32 %0, 8
  %3 = lshr i32 %0, 8
  %4 = or i32 %2, %3
  %5 = trunc i32 %4 to i16
  %6 = sext i16 %5 to i32
  ret i32 %6
}
