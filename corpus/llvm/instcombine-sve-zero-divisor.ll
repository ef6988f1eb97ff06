; InstCombine folds an SVE division of a value by itself to 1, which is 0 for 0.
; target: sve
; opt-flags: -passes=default<Os>
; wrong-in: 22
; right-in: 13 14 15 16 19
; vector-length: 128
; run: @f(<false, true>, <0, 0, 0, 0>) == <0, 0, 0, 0>
define <vscale x 4 x i32> @f(<vscale x 4 x i1> %0, <vscale x 4 x i32> %1) {
  %3 = call <vscale x 4 x i32> @llvm.aarch64.sve.udiv.nxv4i32(<vscale x 4 x i1> %0, <vscale x 4 x i32> %1, <vscale x 4 x i32> %1)
  ret <vscale x 4 x i32> %3
}

declare <vscale x 4 x i32> @llvm.aarch64.sve.udiv.nxv4i32(<vscale x 4 x i1>, <vscale x 4 x i32>, <vscale x 4 x i32>)
