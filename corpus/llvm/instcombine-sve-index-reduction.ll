; InstCombine folds `eorv` of any vector under an all-true predicate to 0.
; target: sve
; opt-flags: -passes=default<Os>
; wrong-in: 22
; right-in: 13 14 15 16 19
; vector-length: 128
; run: @f(<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16>) == 16
define i8 @f(<vscale x 16 x i8> %0) {
  %2 = call i8 @llvm.aarch64.sve.eorv.nxv16i8(<vscale x 16 x i1> splat (i1 true), <vscale x 16 x i8> %0)
  ret i8 %2
}

declare i8 @llvm.aarch64.sve.eorv.nxv16i8(<vscale x 16 x i1>, <vscale x 16 x i8>)
