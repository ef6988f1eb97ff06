; target: aarch64
; registers: 26
%phizz.ref = type { ptr }

@p0_g0 = internal constant [2 x i32] [i32 -32671951, i32 -686988171], align 16
@p0_g1 = internal constant [4 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @p0_g0 to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @p0_g0, i64 3) to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr @p0_g0 to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr @p0_g0 to i64), i64 ptrtoint (ptr @p0_g1 to i64)) to i32)], align 4
@p0_g2 = global [2 x i64] [i64 0, i64 -382615255341475801], align 8

; run: @p0_f(3840, 4294950915, &a+8, 1, -2, 10039, 7594666004425162866) == 1897640053 with a = [x"b0b72fd61c6709c304c0ffff00000000"]
; run: @p0_f(9103441353453214518, 14677824250, &a+8, 5, 119704958048960090, -5020, -3444828093599037398) == -860092734 with a = [x"0500000000000000941a37dd12aad2eb"]
; run: @p0_f(8285957698623775006, -7848050140589260742, &a+16, 58, -6975528916663032270, 51, 2660) == 325570410 with a = [x"fdad68a9751e746d0000000001000000922ca31557b33bb5"]
define i32 @p0_f(i64 %0, i64 %1, ptr align 8 %2, i8 noundef %3, i64 noundef %4, i32 zeroext %5, i64 noundef %6) {
  %8 = alloca %phizz.ref, align 8
  %9 = trunc i64 %6 to i32
  %10 = and i32 %9, 31
  %11 = lshr i32 1, %10
  %12 = xor i32 %11, -1
  %13 = and i32 %5, %12
  %14 = urem i64 %6, 4
  %15 = shl i64 %14, 2
  %16 = call ptr @llvm.load.relative.i64(ptr @p0_g1, i64 %15)
  %17 = load i32, ptr %16, align 1
  %18 = call i64 @llvm.ucmp.i64.i32(i32 %5, i32 2044)
  %19 = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %13, i32 %17)
  %20 = extractvalue { i32, i1 } %19, 0
  %21 = extractvalue { i32, i1 } %19, 1
  %22 = select i1 %21, i32 -16381, i32 0
  %23 = call %phizz.ref @phizz.make(ptr @p0_g2)
  store %phizz.ref %23, ptr %8, align 1
  call void @phizz.destroy_at(%phizz.ref poison, ptr %8)
  %24 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %17, i32 %20)
  %25 = extractvalue { i32, i1 } %24, 0
  %26 = extractvalue { i32, i1 } %24, 1
  %27 = icmp sle i32 %25, -1
  %28 = icmp eq i32 %25, %17
  %29 = select i1 %27, i1 true, i1 %28
  %30 = select i1 %29, i32 -4, i32 16381
  %31 = icmp uge i32 %30, -2
  %32 = zext nneg i1 %26 to i64
  %33 = sext i1 %29 to i64
  %34 = add i64 %32, %33
  %35 = sext i1 %31 to i64
  %36 = add i64 %34, %35
  %37 = sext i8 %3 to i64
  %38 = sub i64 %36, %37
  %39 = add i32 %5, %22
  %40 = add i32 %39, %25
  %41 = add i32 %40, %30
  %42 = sext i32 %41 to i64
  %43 = add i64 %38, %42
  %44 = sub i64 %0, %1
  %45 = add i64 %44, %4
  %46 = sub i64 %45, %6
  %47 = xor i64 %46, %18
  %48 = add i64 %43, %47
  %49 = lshr i64 %48, 32
  %50 = add i64 %48, %49
  %51 = trunc i64 %50 to i32
  ret i32 %51
}

declare %phizz.ref @phizz.make(ptr)
declare i64 @llvm.ucmp.i64.i32(i32, i32)
declare ptr @llvm.load.relative.i64(ptr, i64)
declare void @phizz.destroy_at(%phizz.ref, ptr)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare { i32, i1 } @llvm.usub.with.overflow.i32(i32, i32)
