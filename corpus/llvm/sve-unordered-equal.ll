; `fcmp ueq` and `one` are wrong on NaN.
; target: sve
; llc-flags: -O2
; wrong-in: 13 14
; right-in: 15 16 19 22
; vector-length: 128
; run: @f(<0x8173b720, 0x422d92b1>, <0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff>) == <true, true, true, true>
define <vscale x 4 x i1> @f(<vscale x 4 x float> %0, <vscale x 4 x float> %1) {
  %3 = fcmp ueq <vscale x 4 x float> %0, %1
  ret <vscale x 4 x i1> %3
}
