; `(x + x + 1) >> 1` on bytes becomes `vavgub`, whose sum does not wrap.
; target: ppc64le
; llc-flags: -O2 -mcpu=pwr9
; wrong-in: 14 16 19 22
; right-in:
; run: @f(<0, 0, 0, -8>) == <0, 0, 0, 120>
define <4 x i8> @f(<4 x i8> %0) {
  %2 = add <4 x i8> %0, %0
  %3 = add <4 x i8> %2, <i8 1, i8 1, i8 1, i8 1>
  %4 = lshr <4 x i8> %3, <i8 1, i8 1, i8 1, i8 1>
  ret <4 x i8> %4
}
