; A saturating sum takes a negative immediate as unsigned.
; target: sve
; llc-flags: -O1
; wrong-in: 13 14 15 16
; right-in: 19 22
; vector-length: 128
; run: @f(<32, -79>) == <1, -110, 1, -110, 1, -110, 1, -110, 1, -110, 1, -110, 1, -110, 1, -110>
define <vscale x 16 x i8> @f(<vscale x 16 x i8> %0) {
  %2 = call <vscale x 16 x i8> @llvm.sadd.sat.nxv16i8(<vscale x 16 x i8> %0, <vscale x 16 x i8> splat (i8 -31))
  ret <vscale x 16 x i8> %2
}

declare <vscale x 16 x i8> @llvm.sadd.sat.nxv16i8(<vscale x 16 x i8>, <vscale x 16 x i8>)
