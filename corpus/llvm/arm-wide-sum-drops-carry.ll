; A sum of `i128` drops the carry out of its second word.
; target: arm
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 14 16
; run: @f(-1405717456) == -4392268011424
define i128 @f(i32 %0) {
  %2 = zext i32 %0 to i128
  %3 = insertvalue { i128, i1, i56 } poison, i128 %2, 0
  %4 = freeze { i128, i1, i56 } %3
  %5 = extractvalue { i128, i1, i56 } %4, 0
  %6 = add i128 %5, -4398046511104
  %7 = add i128 %6, %5
  ret i128 %7
}
