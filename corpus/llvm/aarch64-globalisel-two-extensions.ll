; `zext` and `sext` of one extended load differ, though its top bit is clear.
; target: aarch64
; llc-flags: -O0
; wrong-in: 13 14 15 16
; right-in: 19 22
; run: @f(&a) == 0 with a = [x"b1"]
define i32 @f(ptr %0) {
  %2 = load i8, ptr %0, align 4
  %3 = zext i8 %2 to i16
  %4 = zext i16 %3 to i32
  %5 = sext i16 %3 to i32
  %6 = xor i32 %4, %5
  ret i32 %6
}
