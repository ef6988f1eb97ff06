; `sext` of a zero-extended load becomes a sign-extending load.
; target: aarch64
; llc-flags: -O0
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(&a, 0, 0) == 204 with a = [x"cc"]
define i64 @f(ptr %0, i64 %1, i32 %2) {
  %4 = load i8, ptr %0, align 8
  %5 = zext i8 %4 to i16
  %6 = zext i16 %5 to i32
  %7 = icmp slt i32 %6, %2
  %8 = sext i16 %5 to i64
  %9 = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %1, i64 %8)
  %10 = extractvalue { i64, i1 } %9, 0
  %11 = zext i1 %7 to i64
  %12 = xor i64 %11, %10
  ret i64 %12
}

declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)
