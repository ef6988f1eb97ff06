; `vp.select` is folded into a masked conversion that does not keep the other lanes.
; target: riscv64
; llc-flags: -O2
; wrong-in: 22
; right-in: 16 19
; run: @f(<7>, <1.0>, <false>)
define <vscale x 1 x i32> @f(<vscale x 1 x i32> %old, <vscale x 1 x float> %x, <vscale x 1 x i1> %mask) {
  %new = call <vscale x 1 x i32> @llvm.vp.fptosi.nxv1i32.nxv1f32(<vscale x 1 x float> %x, <vscale x 1 x i1> %mask, i32 2)
  %r = call <vscale x 1 x i32> @llvm.vp.select.nxv1i32(<vscale x 1 x i1> %mask, <vscale x 1 x i32> %new, <vscale x 1 x i32> %old, i32 2)
  ret <vscale x 1 x i32> %r
}

declare <vscale x 1 x i32> @llvm.vp.fptosi.nxv1i32.nxv1f32(<vscale x 1 x float>, <vscale x 1 x i1>, i32)
declare <vscale x 1 x i32> @llvm.vp.select.nxv1i32(<vscale x 1 x i1>, <vscale x 1 x i32>, <vscale x 1 x i32>, i32)
