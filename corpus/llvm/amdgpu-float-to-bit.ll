; `llc` of LLVM 22, for gfx1030, makes `fptoui` to `i1` a comparison with 1.0, although every value
; from there up to 2.0 gives 1.
; target: wave32
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f([i8 0], 1.5)
define amdgpu_kernel void @f(ptr addrspace(1) %out, float %x) {
  %r = fptoui float %x to i1
  store i1 %r, ptr addrspace(1) %out
  ret void
}
