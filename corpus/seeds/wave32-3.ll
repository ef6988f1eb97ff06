; target: wave32
; registers: 31
; run: @p0_f(3840, 1, 1, -1645910015277733834, &a) == 1645909882034777860 with a = [x"000c000000000000660000000000000072407f257eac6569ffffffffffffff7f"]
; run: @p0_f(14677824250, -186395339472233455, -3924711272701460153, -1453912731689739628, &a) == -1882704101373437215 with a = [x"0080000000000000f167dbad6739a2a6385e3b641320d2841e216242a0a2fd72"]
; run: @p0_f(4639682031869323442, 7886962338134797821, 5525599217985607559, 9149001206685241684, &a) == -8847856696635451617 with a = [x"922ca31557b33bb500000080ff3f0000fcffffffffffffff14124f386fdb047a"]
define i64 @p0_f(i64 noundef %0, i64 noundef %1, i64 %2, i64 %3, ptr %4) {
5:
  %6 = xor i64 %3, %1
  %7 = and i64 %1, %3
  %8 = shl i64 %7, 1
  %9 = add i64 %6, %8
  %10 = and i64 %2, %1
  %11 = or i64 %1, %2
  %12 = call i64 @llvm.umax.i64(i64 %11, i64 %10)
  %13 = xor i64 12, %0
  %14 = urem i64 %13, %9
  %15 = sub i64 %14, 1
  %16 = getelementptr inbounds nuw i8, ptr %4, i64 29
  %17 = load i16, ptr %16, align 1
  %18 = zext i16 %17 to i32
  %19 = trunc i32 %18 to i1
  %20 = and i64 %9, 51539607552
  %21 = icmp samesign eq i64 %20, 0
  br i1 %21, label %34, label %22
22:
  %23 = add nuw i64 %0, 1
  %24 = lshr i64 %23, 8
  %25 = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %24, i64 137438953471)
  %26 = extractvalue { i64, i1 } %25, 0
  %27 = extractvalue { i64, i1 } %25, 1
  %28 = xor i64 %26, -1
  %29 = sub nuw nsw i64 %28, %24
  %30 = and i32 %18, -1
  %31 = add nuw nsw i32 %30, -99031417
  %32 = zext i32 %31 to i64
  %33 = add nuw nsw i64 %32, %29
  br label %34
34:
  %35 = phi i64 [ 127, %5 ], [ %33, %22 ]
  %36 = phi i64 [ %9, %5 ], [ %24, %22 ]
  %37 = phi i1 [ %19, %5 ], [ %27, %22 ]
  %38 = trunc i64 %15 to i8
  %39 = zext i8 %38 to i64
  %40 = shl nsw i64 %39, 2
  %41 = add nuw i64 %3, %40
  %42 = zext i1 %37 to i64
  %43 = add nsw i64 %35, %42
  %44 = add i64 %2, %12
  %45 = add i64 %44, %15
  %46 = xor i64 %45, %36
  %47 = add i64 %46, %41
  %48 = sub i64 %43, %47
  ret i64 %48
}

declare i64 @llvm.umax.i64(i64, i64)
declare { i64, i1 } @llvm.uadd.with.overflow.i64(i64, i64)
