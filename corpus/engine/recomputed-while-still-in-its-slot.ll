; A value may be recomputed for one use, and reloaded from its slot for a later one.

; target: x86-64
; registers: 7
; run: @p1008_f(&b, 249575192, &c+1, &c+8) == -36379532 with a = [x"4420a7067c30f41184"], b = [x"0daabae77fd9790d", &a+1], c = [x"0b305ed629ce8620fbd9226dfa42714e5dffffffffff0f00"]
; run: @p1008_f(&b, 1733909113, &c, &c+8) == 1447955002 with a = [x"0000010000000000"], b = [x"cc8f875ee3a85606", &a], c = [x"9287403f2b7b755f0050b895030000006e256cec32f48e0f"]
; run: @p1008_f(&b, -1963479012, &c+1, &d+8) == 2045533810 with a = [x"769e278d1477ec0a57"], b = [x"d4f4eea9e328e564", &a+1], c = [x"20e771e49d527ab0fe"], d = [x"625e262df23765c126adefb4409e645535c5060000000000"]
; run: @p1008_f(&b, 1, &c+1, &d+12) == 285954774 with a = [x"6defad42ca5b7e5f"], b = [x"ffffff7f00000000", &a], c = [x"6c4e05cd6fc9ecbc96"], d = [x"feffffffffff01009b061b0201eccfc800000080ffffffffdbc631b2"]
; run: @p1008_f(&b, -2082867298, &c+1, &d+8) == 1926145435 with a = [x"fc77181cc3226423"], b = [x"0600000000000000", &a], c = [x"f986196eb836321851"], d = [x"9c06c2dc2dc9970d61748ec771b87b22e5e87214147f85d7"]
; run: @p1008_f(&b, -2147483648, &c, &c+8) == 1861528842 with a = [x"9509cb82eeadb2dd3c"], b = [x"08b6d657742d3628", &a+1], c = [x"9bea282a4bfa6ede674a07000000000031f53cbe0ed9590f"]
; run: @p1008_f(&b, 1861528813, &c+1, &d+12) == 1575574728 with a = [x"0ddf936c492e2200"], b = [x"4e857fee95c757b0", &a], c = [x"084f77a4e6c25d4901"], d = [x"feffffffffffff7fb282e0f9a50b9915090fb30813e859e80e692939"]
; run: @p1008_f(&b, -16777216, &a, &c+12) == 302731815 with a = [x"fcffffffffffffff6e"], b = [x"c605e1496be0e90b", &a+1], c = [x"0000000000000080010000000000000023e595172c6a1a6cffa3d509"]
; run: @p1008_f(&b, -1177919505, &c, &c+12) == -1463872458 with a = [x"7785780cb383b9a7da"], b = [x"3aa09f25377ac51f", &a+1], c = [x"013914282dfd82dd9733351e9987ba4a90e5187150ec20a1ab6d50bf"]
; run: @p1008_f(&b, 1997344, &c, &d+12) == 283957065 with a = [x"92c46ea3e53b028c"], b = [x"96fe68a10adaa4b4", &a], c = [x"00f0ffffffff0f00"], d = [x"069f6fe731b538c9fac6b3f02577f15813530b91ffffffff19de0ef9"]
; run: @p1008_f(&b, -2, &c, &d+12) == -285952806 with a = [x"aadb774d6f402e01"], b = [x"115bb969f61cf1fb", &a], c = [x"fca343b575000000"], d = [x"f4fffffffffffffffefa55977851ec7660d65527b874371991dabd86"]
; run: @p1008_f(&b, 1387926166, &a, &c+8) == 1101972871 with a = [x"e0ffffffffffff018c"], b = [x"8caae7d5ce02050a", &a+1], c = [x"d2aded24085114005d9b618e565372d20c00000000000000"]
; run: @p1008_f(&b, 33951, &c+1, &c+8) == -285919201 with a = [x"ffffffffffffff7f"], b = [x"b02f10af14b033d1", &a], c = [x"a6fa4d23458c580120904f16cc423bd992504c473433217b"]
; run: @p1008_f(&b, 2, &a+1, &c+12) == -285954806 with a = [x"000000000000008038"], b = [x"26512485939ceb32", &a+1], c = [x"811c7d281d5658148d37aa8d92a581260000000000000080dfea0be2"]
; run: @p1008_f(&b, 1, &a+1, &a+8) == -285954639 with a = [x"bab7b0e1391412c0b0c54ef1db6ca143d70f000000000000"], b = [x"0100080000000000", &a]
; run: @p1008_f(&b, 2147483647, &a, &c+12) == 1861531204 with a = [x"ffffffffffffffff"], b = [x"d74d91bebe9de1ac", &a], c = [x"903192a5f76766c865de79079fbb21da0000000000300000ee288a31"]
define zeroext i32 @p1008_f(ptr %0, i32 zeroext %1, ptr noundef %2, ptr align 4 %3) {
  %5 = load i8, ptr %0, align 1
  %6 = getelementptr nuw i8, ptr %0, i64 8
  %7 = load ptr, ptr %6, align 8
  %8 = load i8, ptr %7, align 1
  %9 = add i8 %5, %8
  %10 = icmp ult i8 %9, %8
  %11 = select i1 %10, ptr %7, ptr null
  %12 = icmp eq ptr %11, null
  %13 = zext i8 %9 to i32
  %14 = and i32 %1, %13
  %15 = zext i8 %5 to i32
  %16 = xor i32 %15, -1
  %17 = call i32 @llvm.umax.i32(i32 %14, i32 %16)
  %18 = add nuw nsw i32 %15, %17
  %19 = sub i8 %9, %8
  %20 = trunc i32 %1 to i8
  %21 = call i8 @llvm.umin.i8(i8 %20, i8 7)
  %22 = lshr i8 %19, %21
  %23 = getelementptr nuw { i8, ptr }, ptr %0, i64 0, i32 0
  %24 = load i8, ptr %23, align 8
  %25 = inttoptr i8 %8 to ptr
  %26 = getelementptr [2 x i32], ptr %25, i32 %14
  %27 = ptrtoint ptr %26 to i32
  %28 = sub i8 %24, %9
  %29 = icmp ult i8 %24, %9
  %30 = lshr i8 %5, 5
  %31 = mul i8 %28, %30
  %32 = zext i8 %31 to i32
  %33 = call i32 @llvm.smax.i32(i32 %32, i32 1861528813)
  %34 = or i32 %14, %13
  %35 = call i32 @llvm.uadd.sat.i32(i32 %34, i32 2147483647)
  %36 = icmp sle i32 %35, %1
  %37 = sub i32 %35, %1
  %38 = select i1 %36, i32 %37, i32 0
  %39 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %38, i32 %14)
  %40 = extractvalue { i32, i1 } %39, 0
  %41 = extractvalue { i32, i1 } %39, 1
  %42 = ashr i32 %40, 31
  %43 = xor i32 -2147483648, %42
  %44 = select i1 %41, i32 %43, i32 %40
  %45 = urem i8 %9, 8
  %46 = lshr i8 %24, %45
  %47 = xor i8 %9, 0
  %48 = xor i8 %47, %9
  %49 = zext nneg i8 %48 to i32
  %50 = xor i32 %14, -1
  %51 = call i32 @llvm.umin.i32(i32 %13, i32 %50)
  %52 = add nuw nsw i32 %14, %51
  %53 = sext i1 %10 to i64
  %54 = sext i1 %12 to i64
  %55 = add i64 %53, %54
  %56 = zext i1 %29 to i64
  %57 = add nsw i64 %55, %56
  %58 = add nuw i8 %22, %46
  %59 = sext i8 %58 to i64
  %60 = add nsw i64 %57, %59
  %61 = add nsw i32 %18, %27
  %62 = add nuw nsw i32 %61, %33
  %63 = sub i32 %62, %44
  %64 = add nuw nsw i32 %63, %49
  %65 = add nuw nsw i32 %64, %52
  %66 = sext i32 %65 to i64
  %67 = xor i64 %60, %66
  %68 = lshr i64 %67, 32
  %69 = add i64 %67, %68
  %70 = trunc nuw i64 %69 to i32
  ret i32 %70
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.uadd.sat.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i8 @llvm.umin.i8(i8, i8)
declare { i32, i1 } @llvm.ssub.with.overflow.i32(i32, i32)
