; A constant that is cast to `<8 x i6>` loses its last two lanes.
; target: riscv64
; llc-flags: -O3 -mattr=+m,+d,+v
; wrong-in: 16 19 22
; right-in: 14
; vector-length: 128
; run: @f() == <-1, -1, -1, -1, -1, -1, -1, -1>
define <8 x i6> @f() {
  %1 = bitcast <3 x i16> <i16 -1, i16 -1, i16 -1> to <8 x i6>
  ret <8 x i6> %1
}
