; `llc -O2` of LLVM 22, for x86-64 and AArch64, passes an i32 length to the C library without
; extending it, so that whatever lies in the upper half of its register becomes part of it.
; target: x86-64
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f([i32 0], [i32 7], 0x100000004) == 7
define i32 @f(ptr %to, ptr %from, i64 %wide) {
  %length = trunc i64 %wide to i32
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %length, i1 false)
  %r = load i32, ptr %to
  ret i32 %r
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
