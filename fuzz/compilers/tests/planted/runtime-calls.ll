; Each function becomes a call of the runtime on some target, with some release of llc.

define i32 @divide_i32(i32 %a, i32 %b, ptr %out) {
  %quotient = sdiv i32 %a, %b
  %rest = srem i32 %a, %b
  store i32 %rest, ptr %out
  %high = udiv i32 %b, %a
  %low = urem i32 %quotient, %a
  %product = mul i32 %high, %low
  ret i32 %product
}

define i64 @divide_i64(i64 %a, i64 %b) {
  %quotient = sdiv i64 %a, %b
  %rest = srem i64 %a, %b
  %high = udiv i64 %b, %a
  %low = urem i64 %b, %a
  %signed = xor i64 %quotient, %rest
  %unsigned = mul i64 %high, %low
  %sum = add i64 %signed, %unsigned
  ret i64 %sum
}

define i64 @shift_i64(i64 %a, i64 %b) minsize {
  %count = and i64 %b, 63
  %left = shl i64 %a, %count
  %logical = lshr i64 %a, %count
  %arithmetic = ashr i64 %b, %count
  %right = xor i64 %logical, %arithmetic
  %sum = add i64 %left, %right
  ret i64 %sum
}

define { i64, i1 } @overflow_i64(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  ret { i64, i1 } %both
}

define i128 @divide_i128(i128 %a, i128 %b) {
  %quotient = sdiv i128 %a, %b
  %rest = srem i128 %a, %b
  %high = udiv i128 %b, %a
  %low = urem i128 %b, %a
  %signed = xor i128 %quotient, %rest
  %unsigned = mul i128 %high, %low
  %sum = add i128 %signed, %unsigned
  ret i128 %sum
}

define i128 @shift_i128(i128 %a, i128 %b) minsize {
  %count = and i128 %b, 127
  %left = shl i128 %a, %count
  %logical = lshr i128 %a, %count
  %arithmetic = ashr i128 %b, %count
  %right = xor i128 %logical, %arithmetic
  %sum = add i128 %left, %right
  ret i128 %sum
}

define { i128, i1 } @overflow_i128(i128 %a, i128 %b) {
  %both = call { i128, i1 } @llvm.smul.with.overflow.i128(i128 %a, i128 %b)
  ret { i128, i1 } %both
}

define i32 @count(i32 %a) minsize {
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %sum = add i32 %leading, %ones
  ret i32 %sum
}

@first = global [64 x i8] zeroinitializer, align 8
@second = global [64 x i8] zeroinitializer, align 8

define void @memory(i8 %byte, i5 %short) {
  %length = zext i5 %short to i32
  %odd = getelementptr i8, ptr @first, i32 3
  call void @llvm.memset.p0.i32(ptr align 8 @first, i8 %byte, i32 %length, i1 false)
  call void @llvm.memmove.p0.p0.i32(ptr %odd, ptr @first, i32 %length, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 @second, ptr align 4 @first, i32 %length, i1 false)
  call void @llvm.memset.p0.i32(ptr %odd, i8 0, i32 %length, i1 false)
  ret void
}

define i64 @arguments(i8 signext %a, i64 %b, i32 %c, i1 %d, i64 %e, i16 zeroext %f, i32 signext %g, i64 %h, i8 %i, i32 zeroext %j) sspreq {
  %wide.a = sext i8 %a to i64
  %wide.c = zext i32 %c to i64
  %wide.d = zext i1 %d to i64
  %wide.f = zext i16 %f to i64
  %wide.g = sext i32 %g to i64
  %wide.i = sext i8 %i to i64
  %wide.j = zext i32 %j to i64
  %sum.b = add i64 %wide.a, %b
  %sum.c = add i64 %sum.b, %wide.c
  %sum.d = add i64 %sum.c, %wide.d
  %sum.e = add i64 %sum.d, %e
  %sum.f = add i64 %sum.e, %wide.f
  %sum.g = add i64 %sum.f, %wide.g
  %sum.h = add i64 %sum.g, %h
  %sum.i = add i64 %sum.h, %wide.i
  %sum.j = add i64 %sum.i, %wide.j
  ret i64 %sum.j
}

declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
declare { i128, i1 } @llvm.smul.with.overflow.i128(i128, i128)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.ctpop.i32(i32)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
