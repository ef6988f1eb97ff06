; `llc` of LLVM 22, for gfx1030, merges %sum and the addition of %carry into one `v_add_co_ci_u32`,
; whose carry is also set when only %sum wrapped.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(-1) == false
define i1 @f(i32 %x) {
  %sum = add i32 %x, %x
  %first = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %x)
  %wraps = extractvalue { i32, i1 } %first, 1
  %carry = zext i1 %wraps to i32
  %second = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %sum, i32 %carry)
  %r = extractvalue { i32, i1 } %second, 1
  ret i1 %r
}

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
