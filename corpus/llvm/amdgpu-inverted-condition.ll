; A phi gets a branch condition after that was inverted.
; target: wave32
; llc-flags: -O1
; wrong-in: 14
; right-in: 13 15 16 19 22
target datalayout = "e-i64:64-i128:64"

; run: @f(0, false, 1) == false
define i1 @f(i32 %0, i1 %1, i32 %2) {
3:
  %4 = icmp uge i32 %0, %2
  br i1 %4, label %6, label %5
5:
  br label %6
6:
  %7 = phi i1 [ %1, %3 ], [ %4, %5 ]
  ret i1 %7
}
