; `llc` of LLVM 22, for gfx1030, drops the `fptrunc` and takes each sign from bit 15 of its double.
; target: wave32
; llc-flags: -O2
; wrong-in: 22
; right-in: 16 19
; run: @f(<0.5, 0.5>, <-9.0, 3.0>) == <-0.5, 0.5>
define <2 x bfloat> @f(<2 x bfloat> %magnitudes, <2 x double> %wide) {
  %signs = fptrunc <2 x double> %wide to <2 x bfloat>
  %r = call <2 x bfloat> @llvm.copysign.v2bf16(<2 x bfloat> %magnitudes, <2 x bfloat> %signs)
  ret <2 x bfloat> %r
}
