; `sext` from an odd width above 32 gives a wrong high word.
; target: wave32
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 13 14 15 16 19 22
; right-in:
target datalayout = "e-i64:64-i128:64"

; run: @f(1) == 1
define i64 @f(i57 %0) {
  %2 = sext i57 %0 to i64
  ret i64 %2
}
