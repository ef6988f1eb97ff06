; The inactive lanes of a masked load that is sign-extended are zero-extended.
; target: sve
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f([zero 16], <false>) == <-1.0>
define <vscale x 2 x float> @f(ptr %p, <vscale x 2 x i1> %mask) {
  %loaded = call <vscale x 2 x i32> @llvm.masked.load.nxv2i32.p0(ptr %p, i32 1, <vscale x 2 x i1> %mask, <vscale x 2 x i32> splat (i32 -1))
  %r = sitofp <vscale x 2 x i32> %loaded to <vscale x 2 x float>
  ret <vscale x 2 x float> %r
}

declare <vscale x 2 x i32> @llvm.masked.load.nxv2i32.p0(ptr, i32, <vscale x 2 x i1>, <vscale x 2 x i32>)
