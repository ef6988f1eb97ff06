; `ptest.last` is dropped for flags that were set under another predicate.
; target: sve
; llc-flags: -O1
; wrong-in: 13 14 15
; right-in: 16 19 22
; vector-length: 1024
; run: @f(-1721588911, -1721588830) == true
; run: @f(-1721588911, -1721588830) == true
define i1 @f(i32 %0, i32 %1) {
  %3 = call <vscale x 16 x i1> @llvm.aarch64.sve.whilelo.nxv16i1.i32(i32 %0, i32 %1)
  %4 = call i1 @llvm.aarch64.sve.ptest.last.nxv16i1(<vscale x 16 x i1> %3, <vscale x 16 x i1> %3)
  ret i1 %4
}

declare <vscale x 16 x i1> @llvm.aarch64.sve.whilelo.nxv16i1.i32(i32, i32)
declare i1 @llvm.aarch64.sve.ptest.last.nxv16i1(<vscale x 16 x i1>, <vscale x 16 x i1>)
