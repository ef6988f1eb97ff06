; A `select` on an overflow bit reads stale flags.
; target: x86-64
; llc-flags: -O0
; wrong-in: 13 14
; right-in: 15 16 19 22
target datalayout = "e-i64:64-i128:64"

; run: @f(-7869999870653146902, 7869999870653146909) == -7869999870653146902
define i64 @f(i64 %0, i64 %1) {
  %3 = call { i64, i1 } @llvm.ssub.with.overflow.i64(i64 %0, i64 %1)
  %4 = extractvalue { i64, i1 } %3, 1
  %5 = select i1 %4, i64 %0, i64 0
  ret i64 %5
}

declare { i64, i1 } @llvm.ssub.with.overflow.i64(i64, i64)
