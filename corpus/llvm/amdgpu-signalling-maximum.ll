; `llc` of LLVM 22, for gfx1030, merges these into `v_max3_f32` and no longer quiets the operands. So a
; signalling NaN is not ignored.
; target: wave32
; llc-flags: -O2
; wrong-in: 22
; right-in:
; run: @f(1.0, 2.0, 0x7f800001) == 2.0
define float @f(float %a, float %b, float %c) {
  %first = call float @llvm.maximumnum.f32(float %a, float %b)
  %r = call float @llvm.maximumnum.f32(float %first, float %c)
  ret float %r
}
