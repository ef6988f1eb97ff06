; The register to which a parallel copy evicts a value is free again once that value dies.

; target: aarch64
; registers: 4
@p122_g0 = global [24 x i8] zeroinitializer, align 4
@p122_g1 = global { i64, i64, i64 } { i64 5, i64 -72056498804555521, i64 7873991183691965828 }, align 8

; run: @p122_f(280375481860095, &a) == -560750963654651 with a = [x"f8dd23d366074d50"]
; run: @p122_f(-9223372036854775807, &a) == -562949953421308 with a = [x"8c796c3df8dd8b14"]
; run: @p122_f(9223372036854775806, &a) == 65286 with a = [x"9d4e34dfa79d5290"]
; run: @p122_f(-9223372036854775807, &a) == -562949953421308 with a = [x"b1344d2bcb6a7071"]
; run: @p122_f(8783100704107962617, &a) == 879979715540246284 with a = [x"cd30d9a7c3474e92"]
; run: @p122_f(1, &a) == -562949953421308 with a = [x"00feffffffffff03"]
; run: @p122_f(0, &a) == -562949953421307 with a = [x"18fa2d5a0d6ed67c"]
; run: @p122_f(-1, &a) == 65541 with a = [x"04eb4191865c68d3"]
; run: @p122_f(7540172933392204055, &a) == 3365835256971728110 with a = [x"e518b7bd5752c725"]
; run: @p122_f(1, &a) == -562949953421308 with a = [x"a319ddb6f3e95381"]
; run: @p122_f(-9223372036854775807, &a) == -562949953421308 with a = [x"004238389faa0f79"]
; run: @p122_f(9095058137113025643, &a) == 256064849530135450 with a = [x"bd5e3abe7fc71fa9"]
; run: @p122_f(5057996000061684471, &a) == 8330752073586246157 with a = [x"e71d5b8008dbbb74"]
; run: @p122_f(-1931521627965356452, &a) == 3863043255930736552 with a = [x"cf3da10739241af9"]
; run: @p122_f(-6888649718488240686, &a) == -4669444636733016270 with a = [x"3623493c6b1cd5dc"]
; run: @p122_f(-8479918808310540067, &a) == -1487469407041886424 with a = [x"ecdc47e2c2d12ded"]
define i64 @p122_f(i64 %0, ptr %1) {
  %3 = alloca [8 x i8], align 8
  %4 = and i64 %0, 8796093022208
  %5 = icmp ne i64 %4, 0
  %6 = select i1 %5, i64 1, i64 -562949953421312
  %7 = trunc i64 %0 to i8
  call void @llvm.memset.p0.i64(ptr @p122_g0, i8 %7, i64 17, i1 false)
  store i64 %6, ptr %1, align 16
  %8 = zext i8 %7 to i64
  %9 = urem i64 %8, 128
  %10 = lshr i64 %0, %9
  %11 = icmp ult i64 %9, 64
  %12 = select i1 %11, i64 %10, i64 %6
  %13 = icmp slt i64 %12, %6
  %14 = select i1 %13, i64 10, i64 %0
  %15 = getelementptr nusw { i64, i64, i64 }, ptr @p122_g1, i64 0, i32 2
  store i64 %12, ptr %15, align 8
  %16 = trunc i64 %12 to i32
  %17 = and i32 %16, 1
  %18 = getelementptr nuw i64, ptr @p122_g0, i32 %17
  store i64 %14, ptr %18, align 4
  %19 = insertvalue { i64, i64 } poison, i64 %14, 0
  %20 = insertvalue { i64, i64 } %19, i64 %6, 1
  %21 = and i8 %7, 12
  %22 = icmp ne i8 %21, 0
  %23 = select i1 %22, { i64, i64 } %20, { i64, i64 } %20
  %24 = extractvalue { i64, i64 } %23, 1
  %25 = call { i64, i1 } @llvm.usub.with.overflow.i64(i64 %24, i64 0)
  %26 = extractvalue { i64, i1 } %25, 0
  %27 = extractvalue { i64, i1 } %25, 1
  %28 = getelementptr nusw nuw { i64, i64, i64 }, ptr @p122_g1, i64 0, i32 0
  %29 = load i64, ptr %28, align 8
  %30 = call i64 @llvm.abs.i64(i64 %26, i1 true)
  %31 = load i64, ptr %1, align 16
  call void @llvm.memset.p0.i64(ptr %3, i8 %7, i64 8, i1 false)
  %32 = select i1 %27, i64 %31, i64 %30
  %33 = select i1 %27, i64 %32, i64 288230376151711232
  store i64 %32, ptr %3, align 8
  %34 = select i1 %27, i64 %33, i64 %14
  %35 = select i1 %27, i64 %32, i64 %34
  %36 = select i1 %27, i64 0, i64 %34
  %37 = load i16, ptr @p122_g0, align 4
  %38 = zext i16 %37 to i64
  %39 = load i64, ptr %3, align 8
  %40 = add nuw i64 %39, %36
  %41 = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %39, i64 %36)
  %42 = extractvalue { i64, i1 } %41, 0
  %43 = extractvalue { i64, i1 } %41, 1
  %44 = xor i1 %43, true
  %45 = freeze i64 %40
  %46 = sext i1 %44 to i64
  %47 = and i64 %45, %46
  %48 = trunc i64 %39 to i32
  %49 = sext i32 %48 to i64
  %50 = getelementptr nusw i16, ptr %1, i64 %49
  %51 = load i16, ptr %50, align 2
  %52 = trunc i64 %38 to i16
  store i16 %52, ptr %1, align 16
  %53 = sext i16 %51 to i64
  %54 = sub i64 %29, %35
  %55 = add nuw nsw i64 %54, %38
  %56 = sub i64 %55, %47
  %57 = xor i64 %56, %53
  ret i64 %57
}

declare i64 @llvm.abs.i64(i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare { i64, i1 } @llvm.uadd.with.overflow.i64(i64, i64)
declare { i64, i1 } @llvm.usub.with.overflow.i64(i64, i64)
