; An argument after an array is stored on the stack, but the frame has no room for it.
; target: ppc64le
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0)
define void @f(i32 %0) {
  call void @f2(i32 %0, i32 %0, i32 %0, [2 x i32] zeroinitializer, i32 %0, i32 %0, i32 %0, i32 %0)
  ret void
}

define internal void @f2(i32 %0, i32 %1, i32 %2, [2 x i32] %3, i32 %4, i32 %5, i32 %6, i32 %7) {
  ret void
}
