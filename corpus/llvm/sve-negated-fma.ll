; `fneg` of `fma` gives zero the wrong sign.
; target: sve
; llc-flags: -O2 -mattr=+sve2,+use-experimental-zeroing-pseudos
; wrong-in: 13
; right-in: 14 15 16 19 22
; vector-length: 128
; run: @f(<0x80000000, 0x0, 0x80000000, 0x0>) == <0x80000000, 0x80000000, 0x80000000, 0x80000000>
define <vscale x 4 x float> @f(<vscale x 4 x float> %0) {
  %2 = call <vscale x 4 x float> @llvm.fma.nxv4f32(<vscale x 4 x float> %0, <vscale x 4 x float> %0, <vscale x 4 x float> %0)
  %3 = fneg <vscale x 4 x float> %2
  ret <vscale x 4 x float> %3
}

declare <vscale x 4 x float> @llvm.fma.nxv4f32(<vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>)
