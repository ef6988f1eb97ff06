; expect: 1 --compiler llc-22 -- -O2
; run: @f(255, 15) == 240

define <vscale x 2 x i64> @clear(<vscale x 2 x i1> %live, <vscale x 2 x i64> %mask, <vscale x 2 x i64> %bits) noinline #0 {
  %kept = select <vscale x 2 x i1> %live, <vscale x 2 x i64> %bits, <vscale x 2 x i64> zeroinitializer
  %out = call <vscale x 2 x i64> @llvm.aarch64.sve.bic.nxv2i64(<vscale x 2 x i1> %live, <vscale x 2 x i64> %kept, <vscale x 2 x i64> %mask)
  ret <vscale x 2 x i64> %out
}

define i64 @f(i64 %a, i64 %b) #0 {
  %live = call <vscale x 2 x i1> @llvm.aarch64.sve.whilelo.nxv2i1.i64(i64 0, i64 1)
  %bits = call <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64 %a, i64 1)
  %mask = call <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64 %b, i64 1)
  %all = call <vscale x 2 x i64> @clear(<vscale x 2 x i1> %live, <vscale x 2 x i64> %mask, <vscale x 2 x i64> %bits)
  %out = extractelement <vscale x 2 x i64> %all, i32 0
  ret i64 %out
}

declare <vscale x 2 x i1> @llvm.aarch64.sve.whilelo.nxv2i1.i64(i64, i64)
declare <vscale x 2 x i64> @llvm.aarch64.sve.index.nxv2i64(i64, i64)
declare <vscale x 2 x i64> @llvm.aarch64.sve.bic.nxv2i64(<vscale x 2 x i1>, <vscale x 2 x i64>, <vscale x 2 x i64>)
attributes #0 = { "target-features"="+sve,+use-experimental-zeroing-pseudos" }
