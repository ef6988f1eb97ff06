; Lanes that leave a divergent `switch` read a scalar register that nothing wrote.
; target: wave32
; llc-flags: -O1
; wrong-in: 22
; right-in: 13 14 15 16 19
target datalayout = "e-i64:64-i128:64"

; run: @f(false, false, 6) == 0
define i32 @f(i1 %0, i1 %1, i32 %2) {
3:
  switch i32 %2, label %6 [
    i32 2, label %7
    i32 7, label %4
    i32 6, label %5
    i32 3, label %5
  ]
4:
  br label %7
5:
  br label %7
6:
  br label %7
7:
  %8 = phi i1 [ %0, %4 ], [ %0, %5 ], [ %0, %6 ], [ %1, %3 ]
  %9 = zext i1 %8 to i32
  ret i32 %9
}
