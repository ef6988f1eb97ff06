; `llc` of LLVM 22, for gfx1030, does not bound the index of an `insertelement`. The result may be
; poison, but `v_movreld_b32` overwrites whichever register lies there: here, the store's address.
; target: wave32
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f([zero 64], <0>, 16)
define amdgpu_kernel void @f(ptr addrspace(1) %out, <16 x float> %lanes, i32 %index) {
  %r = insertelement <16 x float> %lanes, float 2.0, i32 %index
  store <16 x float> %r, ptr addrspace(1) %out, align 16
  ret void
}
