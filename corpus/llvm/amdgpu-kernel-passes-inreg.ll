; `llc` of LLVM 22, for gfx1030, has a kernel pass an `inreg` argument in `s0`, where the scratch
; descriptor belongs. The callee reads it from `s16`.
; target: wave32
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 14 16
; run: @f([i32 0], 7)
define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %x) {
  %r = call i32 @same(i32 inreg %x)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define i32 @same(i32 inreg %x) noinline {
  ret i32 %x
}
