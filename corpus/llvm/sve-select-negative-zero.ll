; A `select` of -0.0 gives +0.0.
; target: sve
; llc-flags: -O2 -mattr=+sve2,+use-experimental-zeroing-pseudos
; wrong-in: 15
; right-in: 13 14 16 19 22
; vector-length: 128
; run: @f(<false, true>, <0x57ce73018173b720, 0x83b5ac82422d92b1>) == <0x57ce73018173b720, 0x8000000000000000>
define <vscale x 2 x double> @f(<vscale x 2 x i1> %0, <vscale x 2 x double> %1) {
  %3 = select <vscale x 2 x i1> %0, <vscale x 2 x double> splat (double 0x8000000000000000), <vscale x 2 x double> %1
  ret <vscale x 2 x double> %3
}
