; Typed pointers, recursive types, constant expressions and old intrinsics.
target datalayout = "e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"
; prints: target datalayout = "e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"

%list = type { %list*, { %holder }*, i32 (%list, ...)*, %hidden*, <4 x i32>** }
%holder = type { %list, %0 }
%0 = type { i64, i128 }
%hidden = type opaque

@pair = global %0 zeroinitializer
; prints: @pair = global { i64, i128 } zeroinitializer, align 16
@second = global i8* bitcast (i128* getelementptr (%0, %0* @pair, i64 1, i32 1) to i8*)
; prints: @second = global ptr getelementptr (i8, ptr @pair, i64 32), align 8
@widened = global i64 zext (i8 -1 to i64)
; prints: @widened = global i64 255, align 8

define i32 @lifetimes(%list* %list) {
  %slot = alloca i32, i32 3
; prints: %slot = alloca [3 x i32], align 4
  %raw = bitcast i32* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 12, i8* %raw)
; prints: call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0i8(i64 12, i8* null)
  call void @llvm.memset.p0i8.i64(i8* %raw, i8 0, i64 12, i32 4, i1 true)
; prints: call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 0, i64 12, i1 true)
  %bits = call i32 @llvm.ctlz.i32(i32 u0xff)
; prints: %bits = call i32 @llvm.ctlz.i32(i32 255, i1 false)
  ret i32 %bits
}

define i64 @in_a_phi(i1) {
  br i1 %0, label %2, label %3
  br label %3
  %4 = phi i64 [ add (i64 ptrtoint (%0* @pair to i64), i64 1), %2 ], [ 0, %1 ]
; prints: %4 = phi i64 [ add (i64 ptrtoint (ptr @pair to i64), i64 1), %2 ], [ 0, %1 ]
  ret i64 %4
}

define i64 @would_trap_early() {
  br label %next
next:
  %r = phi i64 [ udiv (i64 1, i64 ptrtoint (%0* @pair to i64)), %0 ] ; skipped: constant division in a phi
  ret i64 %r
}
