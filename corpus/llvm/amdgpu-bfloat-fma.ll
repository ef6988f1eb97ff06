; `llc` of LLVM 22, for gfx1030, computes this in `float` and so rounds twice. The product is a tie,
; which the addend should break.
; target: wave32
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in:
; run: @f(0x3fc0, 0x3f83, 0x0001) == 0x3fc5
define bfloat @f(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}
