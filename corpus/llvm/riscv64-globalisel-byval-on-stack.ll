; A `byval` pointer that is passed on the stack is taken for the object itself.
; target: riscv64
; llc-flags: -O2 -mattr=+m,+c,+zba,+zbb,+zbs -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 14 16 19
; vector-length: 128
@g2 = global i64 0, align 8
@g3 = global [24 x i8] zeroinitializer, align 16
@g4 = global [16 x i16] zeroinitializer, align 16

; run: @f(0, &a) with a = [zero 4]
define void @f(i32 %0, ptr %1) {
  call void @f1(i32 %0, i32 0, i32 %0, i32 %0, i32 0, ptr @g3, ptr @g4, ptr %1, ptr byval(i32) align 4 %1)
  ret void
}

define internal void @f1(i32 %0, i32 %1, i32 %2, i32 %3, i32 %4, ptr %5, ptr %6, ptr %7, ptr byval(i32) align 4 %8) noinline {
  %10 = load i32, ptr %8, align 1
  store i32 %10, ptr @g2, align 8
  ret void
}
