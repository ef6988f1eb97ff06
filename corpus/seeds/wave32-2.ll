; target: wave32
; registers: 13
@p0_g0 = internal constant [12 x i16] [i16 24460, i16 -23845, i16 1549, i16 1, i16 511, i16 -17636, i16 -4455, i16 -13613, i16 -27796, i16 27441, i16 -1, i16 32767], align 1
@p0_g1 = internal constant [4 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @p0_g0, i64 16) to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @p0_g0, i64 7) to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @p0_g0, i64 11) to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @p0_g0, i64 4) to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32)], align 4

; run: @p0_f(0, &b, &c+4, 9223372036854775807, 42, &d+8, -19, &d+8, 1743262360, 25803, -8192, 16046, 1411132433, -6477, &d) == -9223372027206934461 with a = [x"272838bb23e9c324"], b = [x"ffffffffffffff7f", &a], c = [x"8cf8062a38b87663cabf88d5"], d = [x"c9ceb83a0f45b53ee9f5252fd722b3ff0f00000000000000d1d83325b8799385"]
; run: @p0_f(6, &b, &c+4, -6975434762806591267, -120, &c, 58, &d+8, 1435215480, -30062, -8192, 964, -140246143, -5177, &e) == -6975434752220599769 with a = [x"91fce64d06000000"], b = [x"cb28ea53081549dc", &a], c = [x"3e37d76b07e87df9043d2e8d1d1cfe82bd57346f00000000"], d = [x"5168e39c4dc9094fffffffffffffffff0e00000000000000"], e = [x"6554e5f793ef3654be8474e16927ff6b645f6259f5fe927c62d01c383bd4fa5d"]
; run: @p0_f(0, &b, &c, -9223372036854775808, -128, &d+8, 0, &e+8, 0, 32, -8192, -8, 16384, -1, &e) == -9223372024014328169 with a = [x"cb5845cbd76b0325"], b = [x"75dd62e8e03e9c14", &a], c = [x"622478a35e3e0af7"], d = [x"e6905a26f516d37b8599a505b7b37ccfe49a143f69f9f7953f0000fc3f0000fc"], e = [x"b1e9ee8b79823d1206b392f1f0412836000000000000000002174ec3a6bb8d36"]
define i64 @p0_f(i32 signext %0, ptr %1, ptr %2, i64 %3, i8 %4, ptr align 8 %5, i16 zeroext %6, ptr noundef %7, i32 %8, i16 %9, i16 inreg %10, i32 signext %11, i32 noundef zeroext %12, i16 noundef %13, ptr %14) {
15:
  %16 = load i32, ptr %1, align 8
  %17 = getelementptr nusw nuw i64, ptr %1, i32 1
  %18 = load volatile ptr, ptr %17, align 8
  %19 = load i32, ptr %18, align 1
  %20 = zext i8 %4 to i64
  %21 = add i16 %6, %9
  %22 = add i16 %21, %10
  %23 = add i16 %22, %13
  %24 = sext i16 %23 to i64
  %25 = xor i64 %20, %24
  %26 = add nuw i32 %0, %8
  %27 = add i32 %26, %11
  %28 = sub i32 %27, %12
  %29 = sub i32 %28, %16
  %30 = add i32 %29, %19
  %31 = sext i32 %30 to i64
  %32 = add i64 %25, %31
  %33 = xor i64 %32, %3
  %34 = ashr i16 %10, 7
  %35 = mul i16 %34, 2416
  %36 = add nsw i32 -2, 9412
  %37 = zext i16 %35 to i32
  %38 = sext i16 %10 to i32
  br label %39
39:
  %40 = phi i64 [ %33, %15 ], [ %54, %39 ]
  %41 = phi i32 [ %37, %15 ], [ %51, %39 ]
  %42 = phi i32 [ %38, %15 ], [ %41, %39 ]
  %43 = phi i16 [ -32768, %15 ], [ %43, %39 ]
  %44 = phi i16 [ %10, %15 ], [ %35, %39 ]
  %45 = phi i32 [ -2, %15 ], [ %55, %39 ]
  %46 = zext i16 %44 to i32
  %47 = and i32 %46, 3
  %48 = shl nuw nsw i32 %47, 2
  %49 = call ptr @llvm.load.relative.i32(ptr @p0_g1, i32 %48)
  %50 = load i32, ptr %49, align 1
  %51 = udiv i32 %42, %45
  %52 = sub nsw i32 %42, %50
  %53 = zext i32 %52 to i64
  %54 = add i64 %40, %53
  %55 = add nsw i32 %45, 2353
  %56 = icmp ne i32 %55, %36
  br i1 %56, label %39, label %57
57:
  %58 = phi i64 [ %54, %39 ]
  %59 = phi i16 [ %13, %39 ]
  %60 = phi i16 [ %44, %39 ]
  %61 = phi ptr [ %18, %39 ]
  %62 = load i32, ptr %61, align 1
  %63 = add i16 %59, %60
  %64 = zext i16 %63 to i64
  %65 = add i64 %58, %64
  %66 = xor i32 %42, %62
  %67 = zext i32 %66 to i64
  %68 = xor i64 %65, %67
  ret i64 %68
}

declare ptr @llvm.load.relative.i32(ptr, i32)
