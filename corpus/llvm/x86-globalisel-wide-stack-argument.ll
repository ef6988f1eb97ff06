; Caller and callee disagree on where an `i128` lies once the registers run out.
; target: x86-64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 13 14 15 16 19
@g1 = global [6 x i32] zeroinitializer, align 16

; run: @f() == 0
define i32 @f() {
  %1 = call i128 @f1(i128 0, ptr @g1, i128 0, i128 0)
  %2 = trunc i128 %1 to i32
  ret i32 %2
}

define internal i128 @f1(i128 %0, ptr %1, i128 %2, i128 %3) {
  ret i128 %3
}
