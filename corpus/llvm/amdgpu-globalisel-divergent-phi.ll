; A divergent phi of constants is treated as uniform.
; target: wave32
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 13 14 15 16 19 22
; right-in:
target datalayout = "e-i64:64-i128:64"

; run: @f(0) == 0
define i32 @f(i32 %0) {
1:
  switch i32 %0, label %3 [
    i32 4, label %2
  ]
2:
  br label %3
3:
  %4 = phi i32 [ 0, %1 ], [ 1, %2 ]
  ret i32 %4
}
