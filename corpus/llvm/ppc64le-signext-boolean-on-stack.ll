; `zext` of a `signext i1` that came on the stack gives 255.
; target: ppc64le
; llc-flags: -O3 -mcpu=pwr10
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0, &a, 0, 0, 0, &b, 0, 0, true, &c) == 1 with a = [zero 1], b = [zero 1], c = [zero 1]
define i32 @f(i32 %0, ptr %1, i32 %2, i32 %3, i32 %4, ptr %5, i32 %6, i32 %7, i1 signext %8, ptr %9) {
  %11 = zext i1 %8 to i32
  ret i32 %11
}
