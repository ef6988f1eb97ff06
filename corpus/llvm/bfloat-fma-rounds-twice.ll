; `fma` of `bfloat` rounds to `float` first.
; target: x86-64
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in:
; run: @f(0xdb18, 2.875, -1.0)
define bfloat @f(bfloat %x, bfloat %y, bfloat %z) {
  %r = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  ret bfloat %r
}

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
