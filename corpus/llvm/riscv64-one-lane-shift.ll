; The lane of an `ashr` of one lane is not sign-extended first.
; target: riscv64
; llc-flags: -O0
; wrong-in: 16 19 22
; right-in: 14
; run: @f(<0>) == <0>
; run: @f(<4096>) == <1>
define <1 x i24> @f(<1 x i24> %x) {
  %r = ashr <1 x i24> %x, <i24 12>
  ret <1 x i24> %r
}
