; The distance between two globals gets an absolute relocation.
; target: wave32
; llc-flags: -O3
; wrong-in: 13 14 15 16
; right-in: 19 22
target datalayout = "e-i64:64-i128:64"

@g0 = internal constant [4 x i16] zeroinitializer, align 1
@g1 = internal constant [4 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @g0, i64 4) to i64), i64 ptrtoint (ptr @g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @g0, i64 1) to i64), i64 ptrtoint (ptr @g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @g0, i64 2) to i64), i64 ptrtoint (ptr @g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @g0, i64 2) to i64), i64 ptrtoint (ptr @g1 to i64)) to i32)], align 4

; run: @f(0)
define ptr @f(i32 %0) {
  %2 = call ptr @llvm.load.relative.i32(ptr @g1, i32 %0)
  ret ptr %2
}

declare ptr @llvm.load.relative.i32(ptr, i32)
