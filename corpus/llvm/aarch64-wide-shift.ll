; An `i128` shift by an amount that turns out to be 0 sets the high half.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19
; right-in: 13 14 15 16 22
; run: @f(1) == 1
define i128 @f(i128 %0) {
  %2 = call i64 @llvm.vector.reduce.and.v2i64(<2 x i64> zeroinitializer)
  %3 = zext i64 %2 to i128
  %4 = and i128 %3, 127
  %5 = shl i128 %0, %4
  ret i128 %5
}

declare i64 @llvm.vector.reduce.and.v2i64(<2 x i64>)
