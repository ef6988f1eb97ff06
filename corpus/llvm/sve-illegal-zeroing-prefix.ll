; A zeroing prefix is followed by an instruction that reads its destination as another operand.
; target: sve
; llc-flags: -O2 -mattr=+sve2,+use-experimental-zeroing-pseudos
; wrong-in: 13 14 15 16
; right-in: 19 22
; vector-length: 128
; run: @f(<false, true>) == <0x0, 0x0>
define <vscale x 2 x double> @f(<vscale x 2 x i1> %0) {
  %2 = select <vscale x 2 x i1> %0, <vscale x 2 x double> splat (double 0x3FD7AE147AE147AE), <vscale x 2 x double> zeroinitializer
  %3 = call <vscale x 2 x double> @llvm.aarch64.sve.fsubr.nxv2f64(<vscale x 2 x i1> %0, <vscale x 2 x double> %2, <vscale x 2 x double> splat (double 0x3FD7AE147AE147AE))
  ret <vscale x 2 x double> %3
}

declare <vscale x 2 x double> @llvm.aarch64.sve.fsubr.nxv2f64(<vscale x 2 x i1>, <vscale x 2 x double>, <vscale x 2 x double>)
