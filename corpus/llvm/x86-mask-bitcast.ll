; A `select` on an `i13` cast to `<13 x i1>` takes wrong lanes.
; target: x86-64
; llc-flags: -O2
; wrong-in: 15 16 19 22
; right-in: 13 14
; run: @f(1) == <58, 1, 8, 64, 4, 4, 2, 1, -128, 64, 8, -128, 4>
define <13 x i8> @f(i13 %0) {
  %2 = bitcast i13 %0 to <13 x i1>
  %3 = select <13 x i1> %2, <13 x i8> <i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58, i8 58>, <13 x i8> <i8 2, i8 1, i8 8, i8 64, i8 4, i8 4, i8 2, i8 1, i8 -128, i8 64, i8 8, i8 -128, i8 4>
  ret <13 x i8> %3
}
