; `llc` of LLVM 22, for gfx1030, sees that both operands fit in 5 bits, and sign-extends the quotient
; from 5 bits too. That of -16 and -1 needs 6. LLVM's pull request 203436 fixes it.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(0) == 16
define i64 @f(i64 %x) {
  %dividend = or i64 %x, -16
  %r = sdiv i64 %dividend, -1
  ret i64 %r
}
