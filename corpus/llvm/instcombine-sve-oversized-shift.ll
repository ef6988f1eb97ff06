; InstCombine folds an SVE `asr` of a value by itself to 0.
; target: sve
; opt-flags: -passes=default<O3>
; wrong-in: 22
; right-in: 13 14 15 16 19
; vector-length: 128
; run: @f(<6327120976806131488, -8956062608500354383>) == <0, -1>
; run: @f(<6327120976806131488, -8956062608500354383>) == <0, -1>
define <vscale x 2 x i64> @f(<vscale x 2 x i64> %0) {
  %2 = call <vscale x 2 x i64> @llvm.aarch64.sve.asr.nxv2i64(<vscale x 2 x i1> splat (i1 true), <vscale x 2 x i64> %0, <vscale x 2 x i64> %0)
  ret <vscale x 2 x i64> %2
}

declare <vscale x 2 x i64> @llvm.aarch64.sve.asr.nxv2i64(<vscale x 2 x i1>, <vscale x 2 x i64>, <vscale x 2 x i64>)
