; `llc` of LLVM 22, for gfx1030, makes `v_fract_f32` of this, which gives a NaN for an infinity.
; There `minnum` gives its other operand.
; target: wave32
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 14 16
; run: @f(inf) == 0x3f7fffff
define float @f(float %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %bounded = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  %is_nan = fcmp uno float %x, 0.0
  %r = select i1 %is_nan, float %x, float %bounded
  ret float %r
}
