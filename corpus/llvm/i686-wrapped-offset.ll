; Offsets that wrap round to 0 are taken not to alias, so a load passes a store.
; target: i686
; llc-flags: -O1 -relocation-model=pic
; wrong-in: 16 19 22
; right-in: 14
@g0 = global [16 x i16] zeroinitializer, align 16
@g1 = internal constant [8 x i16] [i16 1822, i16 18388, i16 -30785, i16 4, i16 26169, i16 1023, i16 -27582, i16 -1], align 4

; run: @f(0, 0, 0) == 30
define i64 @f(i32 %0, i64 %1, i32 %2) {
  %4 = icmp ult i32 %0, %2
  %5 = getelementptr i8, ptr @g0, i32 -2147483648
  %6 = getelementptr i8, ptr %5, i32 -2147483648
  call void @llvm.memcpy.p0.p0.i64(ptr %6, ptr @g1, i64 1, i1 false)
  %7 = load i32, ptr @g0, align 16
  %8 = sext i32 %7 to i64
  %9 = sext i1 %4 to i64
  %10 = add i64 %1, %9
  %11 = xor i64 %10, %8
  ret i64 %11
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
