; With one bit of fraction: 1.5 * -1, then 1.5 * 1.5, which is 4 or 5, and 3.5 * 2.
; run: @multiply(3, -2) == -3
; run: @multiply(-8, 2) == -8
; run: @multiply(3, 3)
; gives: 0x4 under 0xe;
; run: @multiply(7, 4)
; gives: Open(Overflow)
define i4 @multiply(i4 %a, i4 %b) {
  %r = call i4 @llvm.smul.fix.i4(i4 %a, i4 %b, i32 1)
  ret i4 %r
}

; run: @saturate(<7, -8>, <4, 5>) == 0x87
; run: @saturate(<-8, 2>, <-8, 4>) == 0x27
define i8 @saturate(<2 x i4> %a, <2 x i4> %b) {
  %v = call <2 x i4> @llvm.smul.fix.sat.v2i4(<2 x i4> %a, <2 x i4> %b, i32 2)
  %r = bitcast <2 x i4> %v to i8
  ret i8 %r
}

; All bits are of the fraction: 0.0625 / 0.5, and 0.5 / 0.25.
; run: @divide(1, 8) == 2
; run: @divide(8, 4) == 15
; run: @divide(1, 0)
; gives: Undefined(Division)
define i4 @divide(i4 %a, i4 %b) {
  %r = call i4 @llvm.udiv.fix.sat.i4(i4 %a, i4 %b, i32 4)
  ret i4 %r
}

; run: @divide_wide(-6, 3) == -2
define i8 @divide_wide(i8 %a, i8 %b) {
  %left = sext i8 %a to i1024
  %right = sext i8 %b to i1024
  %quotient = call i1024 @llvm.sdiv.fix.i1024(i1024 %left, i1024 %right, i32 1016)
  %whole = ashr exact i1024 %quotient, 1016
  %r = trunc i1024 %whole to i8
  ret i8 %r
}
