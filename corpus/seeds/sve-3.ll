; target: sve
; vector-length: 512
; registers: 26
@p0_g0 = global i64 0, align 8
@p0_g1 = global [12 x i16] zeroinitializer, align 16
@p0_g2 = global [32 x i8] c"mY\11\CC\02\9BJ\22\D6\CE>z\F96\87T\0A\CBn\13\A3\9Cp\E1\B4v\8A\09A\D2\A6\A5", align 8

; run: @p0_f(3840, -128) == 6191312579828904798
; run: @p0_f(-4392866587973011536, 120) == 4883858078411346092
; run: @p0_f(2962124223869166, 0) == 4669749899741814572
define noundef i64 @p0_f(i64 %0, i8 noundef %1) {
  %3 = alloca ptr, align 8
  %4 = alloca [4 x i64], align 8
  %5 = call <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64 %0, i64 -3006197902503543287)
  %6 = call <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64 %0, i64 6570758715363653425)
  %7 = call <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64 %0, i64 -7412515012166344489)
  %8 = lshr <vscale x 2 x i64> %7, splat (i64 59)
  %9 = icmp ne <vscale x 2 x i64> %8, splat (i64 25)
  %10 = select <vscale x 2 x i1> %9, <vscale x 2 x i64> %5, <vscale x 2 x i64> %6
  %11 = zext i8 %1 to i32
  %12 = call <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32 %11, i32 -1476226285)
  %13 = sext i8 %1 to i32
  %14 = call <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32 %13, i32 -1384918087)
  %15 = icmp uge <vscale x 4 x i32> %12, %14
  %16 = trunc i64 %0 to i32
  %17 = call <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32 %16, i32 758931887)
  %18 = call <vscale x 4 x i32> @llvm.aarch64.sve.smulh.nxv4i32(<vscale x 4 x i1> %15, <vscale x 4 x i32> %17, <vscale x 4 x i32> %17)
  %19 = and <vscale x 2 x i64> %10, %7
  %20 = select <vscale x 2 x i1> %9, <vscale x 2 x i64> %10, <vscale x 2 x i64> zeroinitializer
  %21 = call <vscale x 2 x i64> @llvm.aarch64.sve.mls.nxv2i64(<vscale x 2 x i1> %9, <vscale x 2 x i64> %20, <vscale x 2 x i64> %10, <vscale x 2 x i64> %10)
  %22 = ashr <vscale x 2 x i64> %10, splat (i64 59)
  %23 = icmp sge <vscale x 2 x i64> %22, splat (i64 10)
  %24 = call <vscale x 4 x i1> @llvm.aarch64.sve.cmpge.nxv4i32(<vscale x 4 x i1> %15, <vscale x 4 x i32> %12, <vscale x 4 x i32> %14)
  %25 = zext i8 %1 to i64
  store volatile i64 %25, ptr %4, align 1
  %26 = getelementptr inbounds i8, ptr %4, i8 8
  store volatile i64 %0, ptr %26, align 8
  %27 = getelementptr i32, ptr %4, i8 4
  store volatile i64 %0, ptr %27, align 8
  %28 = getelementptr nusw i32, ptr %4, i32 6
  store i64 3712, ptr %28, align 8
  store ptr @p0_g1, ptr %3, align 1
  %29 = call ptr @p0_f1(<vscale x 2 x i64> %10, <vscale x 4 x i32> %18, <vscale x 2 x i1> %23, <vscale x 4 x i32> %18, <vscale x 4 x i1> %24, ptr byval([4 x i64]) align 8 %4, i64 %25, i64 noundef %0, i64 %0, ptr byval(ptr) align 8 %3, i64 noundef %0, ptr @p0_g1, ptr @p0_g2)
  %30 = load volatile i64, ptr %29, align 1
  %31 = sub <vscale x 2 x i64> %19, %21
  %32 = call i64 @llvm.aarch64.sve.uaddv.nxv2i64(<vscale x 2 x i1> splat (i1 true), <vscale x 2 x i64> %31)
  %33 = xor i64 %30, %32
  ret i64 %33
}

define internal ptr @p0_f1(<vscale x 2 x i64> %0, <vscale x 4 x i32> %1, <vscale x 2 x i1> %2, <vscale x 4 x i32> %3, <vscale x 4 x i1> %4, ptr byval([4 x i64]) align 8 %5, i64 %6, i64 noundef %7, i64 %8, ptr byval(ptr) align 8 %9, i64 noundef %10, ptr %11, ptr %12) noinline {
  %14 = load i64, ptr %5, align 1
  %15 = getelementptr nusw i8, ptr %5, i64 8
  %16 = load volatile i64, ptr %15, align 1
  %17 = getelementptr nusw nuw i8, ptr %5, i8 16
  %18 = load volatile i64, ptr %17, align 8
  %19 = getelementptr inbounds i64, ptr %5, i32 3
  %20 = load i64, ptr %19, align 8
  %21 = load volatile ptr, ptr %9, align 8
  %22 = load i32, ptr %21, align 1
  %23 = xor <vscale x 4 x i32> %1, %3
  %24 = call <vscale x 4 x i32> @llvm.aarch64.sve.not.nxv4i32(<vscale x 4 x i32> %23, <vscale x 4 x i1> %4, <vscale x 4 x i32> %23)
  %25 = bitcast <vscale x 4 x i32> %24 to <vscale x 2 x i64>
  %26 = add <vscale x 2 x i64> %25, %0
  %27 = call <vscale x 2 x i64> @llvm.aarch64.sve.not.nxv2i64(<vscale x 2 x i64> %26, <vscale x 2 x i1> %2, <vscale x 2 x i64> %26)
  %28 = call <vscale x 2 x i1> @llvm.aarch64.sve.ptrue.nxv2i1(i32 31)
  %29 = call i64 @llvm.aarch64.sve.uaddv.nxv2i64(<vscale x 2 x i1> %28, <vscale x 2 x i64> %27)
  %30 = zext i32 %22 to i64
  %31 = add i64 %6, %7
  %32 = xor i64 %31, %8
  %33 = sub i64 %32, %10
  %34 = add i64 %33, %14
  %35 = xor i64 %34, %16
  %36 = xor i64 %35, %18
  %37 = add i64 %36, %20
  %38 = add i64 %37, %29
  %39 = add i64 %30, %38
  %40 = load volatile i64, ptr @p0_g0, align 8
  %41 = add i64 %40, %39
  store i64 %41, ptr @p0_g0, align 8
  ret ptr %21
}

declare <vscale x 2 x i1> @llvm.aarch64.sve.ptrue.nxv2i1(i32)
declare <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64, i64)
declare <vscale x 2 x i64> @llvm.aarch64.sve.mls.nxv2i64(<vscale x 2 x i1>, <vscale x 2 x i64>, <vscale x 2 x i64>, <vscale x 2 x i64>)
declare <vscale x 2 x i64> @llvm.aarch64.sve.not.nxv2i64(<vscale x 2 x i64>, <vscale x 2 x i1>, <vscale x 2 x i64>)
declare <vscale x 4 x i1> @llvm.aarch64.sve.cmpge.nxv4i32(<vscale x 4 x i1>, <vscale x 4 x i32>, <vscale x 4 x i32>)
declare <vscale x 4 x i32> @llvm.aarch64.sve.index.nxv4i32(i32, i32)
declare <vscale x 4 x i32> @llvm.aarch64.sve.not.nxv4i32(<vscale x 4 x i32>, <vscale x 4 x i1>, <vscale x 4 x i32>)
declare <vscale x 4 x i32> @llvm.aarch64.sve.smulh.nxv4i32(<vscale x 4 x i1>, <vscale x 4 x i32>, <vscale x 4 x i32>)
declare i64 @llvm.aarch64.sve.uaddv.nxv2i64(<vscale x 2 x i1>, <vscale x 2 x i64>)
