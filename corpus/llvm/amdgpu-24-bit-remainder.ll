; `llc` of LLVM 22, for gfx1030, divides integers of 24 bits in single precision, and corrects only
; a quotient that is too small. Here the product with the nearest reciprocal, 4287038.79, rounds up
; to a whole number, so the quotient is one too large and the remainder is -1. LLVM's pull request
; 201186 fixes it. Hardware may give the next smaller reciprocal, and with it the right remainder,
; so phizz skips this function and reports nothing.
; target: wave32
; run: @f(12861116, 3) == 2
define i24 @f(i24 %dividend, i24 %divisor) {
  %r = urem i24 %dividend, %divisor
  ret i24 %r
}
