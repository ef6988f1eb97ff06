; Every operation, spelt as the printer spells it.
; prints itself
; target: aarch64
; registers: 6
; disable: phi-dedupe, fold
%struct.0 = type { i8, [2 x { i16, ptr }] }

@text = internal constant [4 x i8] c"a\22\FF\00", align 1
@table = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 2) to i64), i64 ptrtoint (ptr @table to i64)) to i32)], align 4
@"all kinds" = global <{ ptr, i64, ptr, float, double, i128, i8, i1 }> <{ ptr @text, i64 ptrtoint (ptr @text to i64), ptr inttoptr (i64 -8 to ptr), float 0x7FF4000000000000, double -0.000000e+00, i128 -170141183460469231731687303715884105728, i8 undef, i1 poison }>, align 2
@nested = global %struct.0 zeroinitializer, align 8

; run: @arithmetic(-1, 5) == 0
define internal noundef signext i16 @arithmetic(i16 inreg zeroext %a, i16 %b) noinline {
entry:
  %0 = add nuw nsw i16 %a, -3
  %1 = udiv exact i16 %0, %b
  %2 = or disjoint i16 %1, undef
  %3 = icmp samesign ult i16 %2, poison
  %4 = select i1 %3, i16 %a, i16 %b
  %5 = freeze i16 %4
  %6 = zext nneg i16 %5 to i32
  %7 = trunc nuw i32 %6 to i7
  %8 = bitcast i32 %6 to float
  %9 = call i16 @llvm.abs.i16(i16 %a, i1 true)
  %10 = call i16 @llvm.ctlz.i16(i16 %a, i1 false)
  %11 = call i16 @llvm.bswap.i16(i16 %a)
  %12 = call i16 @llvm.sshl.sat.i16(i16 %a, i16 %b)
  %13 = call i16 @llvm.fshr.i16(i16 %a, i16 %b, i16 3)
  %14 = call i2 @llvm.ucmp.i2.i16(i16 %a, i16 %b)
  %15 = call { i16, i1 } @llvm.smul.with.overflow.i16(i16 %a, i16 %b)
  %16 = insertvalue { i16, i1 } zeroinitializer, i1 true, 1
  %17 = extractvalue { i16, i1 } %15, 0
  ret i16 %17
}

; run: @memory(&a, &a+16) with a = [x"0102", &b+1, zero 30], b = [x"ff"]
; run: @memory(null, 0x10)
define void @memory(ptr sret(i64) %out, ptr byval(%struct.0) align 8 %in) {
entry:
  %0 = alloca [3 x i20], align 16
  call void @llvm.lifetime.start.p0(ptr %0)
  %1 = getelementptr inbounds nuw %struct.0, ptr %in, i64 0, i32 1, i8 1, i32 0
  %2 = load volatile i16, ptr %1, align 1
  %3 = call noundef signext i16 @arithmetic(i16 inreg zeroext %2, i16 1)
  store i16 %3, ptr @"all kinds", align 2
  call void @llvm.memcpy.p0.p0.i32(ptr %0, ptr %in, i32 4, i1 true)
  call void @llvm.memset.p0.i64(ptr %out, i8 1, i64 8, i1 false)
  %4 = call i32 @memcmp(ptr %0, ptr %in, i64 2)
  %5 = call ptr @llvm.load.relative.i64(ptr @table, i64 0)
  %6 = call i64 @strlen(ptr %5)
  %7 = ptrtoint ptr %5 to i8
  call void @llvm.assume(i1 true)
  ret void
}

define i8 @flow(i8 %0, i1 %"1") {
1:
  switch i8 %0, label %"the end" [
    i8 1, label %"the end"
    i8 -1, label %loop
    i8 0, label %2
  ]
loop:
  %i = phi i8 [ 0, %1 ], [ %next, %loop ], [ %next, %loop ]
  %next = add i8 %i, 1
  br i1 %"1", label %loop, label %loop
2:
  unreachable
dead:
  %itself = add i8 %itself, %i
  br label %"the end"
"the end":
  %r = phi i8 [ 1, %1 ], [ 1, %1 ], [ %i, %dead ]
  ret i8 %r
}

declare i16 @llvm.abs.i16(i16, i1)
declare i16 @llvm.bswap.i16(i16)
declare i16 @llvm.ctlz.i16(i16, i1)
declare i16 @llvm.fshr.i16(i16, i16, i16)
declare i16 @llvm.sshl.sat.i16(i16, i16)
declare i2 @llvm.ucmp.i2.i16(i16, i16)
declare i32 @memcmp(ptr, ptr, i64)
declare i64 @strlen(ptr)
declare ptr @llvm.load.relative.i64(ptr, i64)
declare void @llvm.assume(i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare { i16, i1 } @llvm.smul.with.overflow.i16(i16, i16)
