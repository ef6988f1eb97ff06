; A lane of an `i96` cast to `<3 x i32>` is read from the flags register.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 13 14 15 16 19
; run: @f(0, 0, true) == -16742264
define i32 @f(i32 %0, i96 %1, i1 %2) {
3:
  %4 = bitcast i96 %1 to <3 x i32>
  %5 = extractelement <3 x i32> %4, i32 0
  %6 = add <3 x i32> %4, <i32 -16742264, i32 65024, i32 -16742264>
  %7 = extractelement <3 x i32> %6, i8 0
  br i1 %2, label %11, label %8
8:
  %9 = call <3 x i32> @llvm.fshr.v3i32(<3 x i32> %4, <3 x i32> <i32 -2147483647, i32 536870913, i32 -2147483647>, <3 x i32> <i32 -16742264, i32 65024, i32 -16742264>)
  %10 = call i32 @llvm.vector.reduce.add.v3i32(<3 x i32> %9)
  br label %11
11:
  %12 = phi i32 [ %10, %8 ], [ %0, %3 ]
  %13 = phi i32 [ %5, %8 ], [ %7, %3 ]
  %14 = xor i32 %12, %13
  ret i32 %14
}

declare <3 x i32> @llvm.fshr.v3i32(<3 x i32>, <3 x i32>, <3 x i32>)
declare i32 @llvm.vector.reduce.add.v3i32(<3 x i32>)
