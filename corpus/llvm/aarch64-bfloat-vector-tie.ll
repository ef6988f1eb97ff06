; In a sum of eight `bfloat` lanes, another lane decides how a tie is rounded.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19 22
; right-in:
; run: @f(<0.0, 0.0, 0.0, 512.0, 0.0, 0.0, 0.0, 18.125>, <0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0>)
define <8 x bfloat> @f(<8 x bfloat> %x, <8 x bfloat> %y) {
  %r = fadd <8 x bfloat> %x, %y
  ret <8 x bfloat> %r
}
