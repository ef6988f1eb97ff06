; `ptest.last` of a `ptrue` ignores its governing predicate.
; target: sve
; llc-flags: -O1
; wrong-in: 16 19 22
; right-in: 14
; vector-length: 128
; run: @f(<false, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true>) == false
define i1 @f(<vscale x 16 x i1> %0) {
  %2 = call <vscale x 16 x i1> @llvm.aarch64.sve.ptrue.nxv16i1(i32 1)
  %3 = call i1 @llvm.aarch64.sve.ptest.last.nxv16i1(<vscale x 16 x i1> %0, <vscale x 16 x i1> %2)
  ret i1 %3
}

declare <vscale x 16 x i1> @llvm.aarch64.sve.ptrue.nxv16i1(i32)
declare i1 @llvm.aarch64.sve.ptest.last.nxv16i1(<vscale x 16 x i1>, <vscale x 16 x i1>)
