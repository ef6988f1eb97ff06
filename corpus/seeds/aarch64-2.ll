; target: aarch64
; registers: 12
@p0_g0 = global [4 x i16] [i16 24912, i16 1, i16 30604, i16 -28890], align 1
@p0_g1 = global [2 x i64] zeroinitializer, align 8
@p0_g2 = global i64 0, align 8

; run: @p0_f(0, 2048, 9223372036854775807) == 9223372036854775807
; run: @p0_f(4, 11517859479, -5391615373364185265) == -5391615373364185265
; run: @p0_f(705099916, 0, -6148914691236517206) == -6148914691236517206
define i64 @p0_f(i64 noundef %0, i64 %1, i64 %2) {
3:
  %4 = load volatile i16, ptr @p0_g0, align 1
  %5 = urem i16 %4, 3
  %6 = add nuw nsw i16 %5, 3
  %7 = zext nneg i16 %6 to i32
  %8 = sub nuw nsw i16 %6, 1
  %9 = sext i16 %8 to i64
  %10 = getelementptr i32, ptr @p0_g1, i64 -2
  %11 = mul i64 %9, 4
  %12 = getelementptr i8, ptr %10, i64 %11
  store volatile i32 %7, ptr %12, align 4
  %13 = sext i16 %5 to i64
  %14 = getelementptr inbounds i8, ptr @p0_g0, i64 %13
  br label %15
15:
  %16 = trunc i64 %1 to i16
  store volatile i16 %16, ptr %14, align 1
  %17 = trunc nsw i64 %0 to i32
  %18 = and i32 %17, 3
  %19 = zext i32 %18 to i64
  %20 = getelementptr inbounds i16, ptr @p0_g0, i64 %19
  %21 = icmp ult i64 %0, %2
  %22 = select i1 %21, ptr @p0_g1, ptr %20
  %23 = load i16, ptr %22, align 1
  %24 = getelementptr nusw i8, ptr %22, i8 1
  %25 = load volatile i8, ptr %24, align 1
  %26 = trunc i16 %23 to i8
  %27 = call i8 @llvm.usub.sat.i8(i8 %25, i8 %26)
  %28 = icmp ne i8 %25, %27
  %29 = select i1 %28, i8 %25, i8 %27
  %30 = shl i16 %23, 1
  %31 = lshr exact i16 %30, 1
  %32 = zext i8 %29 to i64
  %33 = zext nneg i16 %31 to i64
  %34 = xor i64 %32, %33
  store i64 %34, ptr @p0_g2, align 8
  ret i64 %2
}

declare i8 @llvm.usub.sat.i8(i8, i8)
