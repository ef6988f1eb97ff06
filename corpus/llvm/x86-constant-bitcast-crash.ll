; Folding a shift of a constant that was cast from odd lanes crashes.
; target: x86-64
; llc-flags: -O3 -mcpu=x86-64-v4
; wrong-in: 13 14 15 16 19 22
; right-in:
target datalayout = "e-i64:64-i128:64"

; run: @f() == <255, 255, 0, 255, 255, 3, 0>
define <7 x i16> @f() {
  %1 = bitcast <2 x i56> <i56 17179869183, i56 17179869183> to <7 x i16>
  %2 = lshr <7 x i16> %1, <i16 8, i16 8, i16 8, i16 8, i16 8, i16 8, i16 8>
  ret <7 x i16> %2
}
