; A 32-bit product that wraps is scaled in 64 bits, inside an address.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(&a, 1073741825) == 0 with a = [zero 16]
define i32 @f(ptr %0, i32 %1) {
  %3 = mul i32 %1, 12
  %4 = zext i32 %3 to i64
  %5 = getelementptr i8, ptr %0, i64 %4
  %6 = load i32, ptr %5, align 4
  ret i32 %6
}
