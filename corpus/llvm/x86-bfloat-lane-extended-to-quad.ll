; A one-lane `bfloat` that is extended to `fp128` comes back as a `float`.
; target: x86-64
; llc-flags: -O0
; wrong-in: 14 16 19 22
; right-in:
; run: @f(<1.0>) == <1.0>
define <1 x fp128> @f(<1 x bfloat> %x) {
  %r = fpext <1 x bfloat> %x to <1 x fp128>
  ret <1 x fp128> %r
}
