; Caller and callee disagree on the stack offset after an array of `i128`.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 13 14 15 16 19 22
; right-in:
@g2 = global i64 0, align 8
@g5 = global [4 x i32] zeroinitializer, align 16

; run: @f() == <false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false>
define <32 x i1> @f() {
  call void @f1(ptr @g5, [2 x [2 x i128]] undef, i32 0)
  ret <32 x i1> zeroinitializer
}

define internal void @f1(ptr %0, [2 x [2 x i128]] %1, i32 %2) noinline {
  store i32 %2, ptr @g2, align 8
  ret void
}
