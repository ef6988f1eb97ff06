; target: wave32
; registers: 24
; run: @p0_f(5752359679911688677, -91668143197519, 3, &a) == 3 with a = [x"70707070707070700c00000000000000ffffff0000000000d0d780410dde7935"]
; run: @p0_f(-5324462945177409211, -91668143197519, 22864, &a) == 22864 with a = [x"99f90c87f6d3cde882a73a82b81614b913e9d9839aab870c1000000000000000"]
; run: @p0_f(2912742487048124299, -91668143197519, -27510, &a) == -27510 with a = [x"0d1b231b358b653b000000000000000056a50f936a89d9f80263cafe5b1d117e"]
define signext i16 @p0_f(i64 %0, i49 inreg %1, i16 signext %2, ptr %3) {
4:
  %5 = sext i49 %1 to i64
  %6 = add i64 %5, -9
  br label %7
7:
  %8 = phi i64 [ 11, %4 ], [ %19, %16 ]
  %9 = phi i49 [ %1, %4 ], [ %9, %16 ]
  %10 = phi i49 [ %1, %4 ], [ %9, %16 ]
  %11 = phi i49 [ %1, %4 ], [ -8, %16 ]
  %12 = phi i1 [ false, %4 ], [ %12, %16 ]
  %13 = phi i64 [ %5, %4 ], [ %20, %16 ]
  %14 = icmp sle i49 %11, -70368744177665
  %15 = icmp ne i64 %13, %6
  br i1 %15, label %16, label %21
16:
  %17 = xor i49 %10, 137438953471
  %18 = zext i49 %17 to i64
  %19 = sub i64 %8, %18
  %20 = add i64 %13, -3
  br label %7
21:
  %22 = phi i64 [ %8, %7 ]
  %23 = phi i1 [ %14, %7 ]
  %24 = zext nneg i1 %23 to i64
  %25 = add nuw nsw i64 %22, %24
  %26 = xor i64 %0, %13
  %27 = sub i64 %25, %26
  %28 = load volatile i64, ptr %3, align 16
  %29 = add i64 %28, %27
  store volatile i64 %29, ptr %3, align 16
  ret i16 %2
}
