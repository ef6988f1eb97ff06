; A 64-bit shift by an amount that turns out to be 0 gives all ones.
; target: arm
; llc-flags: -O3 -mcpu=cortex-a15
; wrong-in: 14 16 19 22
; right-in:
; run: @f(false, <0, 0>) == <0, 0>
define <2 x i64> @f(i1 %0, <2 x i64> %1) {
2:
  %3 = bitcast i128 0 to <2 x i64>
  br label %4
4:
  br i1 %0, label %4, label %5
5:
  %6 = lshr <2 x i64> %1, %3
  ret <2 x i64> %6
}
