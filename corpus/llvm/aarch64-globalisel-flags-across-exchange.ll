; Two equal comparisons are merged across a `cmpxchg`, whose loop changes the flags.
; target: aarch64
; llc-flags: -O0
; wrong-in: 16 19 22
; right-in:
; run: @f(&a, nan, 3.0, 0, 5) == 3.0 with a = [i32 0, 0]
define float @f(ptr %p, float %x, float %y, i32 %one, i32 %other) {
  %first = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
  %wanted = select i1 %first, i32 %one, i32 %other
  %pair = cmpxchg ptr %p, i32 %wanted, i32 %one monotonic seq_cst, align 4
  %product = call i32 @llvm.smul.fix.i32(i32 %one, i32 %one, i32 0)
  %place = getelementptr i32, ptr %p, i32 1
  store i32 %product, ptr %place
  %second = fcmp uno float %x, %x
  %r = select i1 %second, float %y, float %x
  ret float %r
}

declare i1 @llvm.is.fpclass.f32(float, i32)
declare i32 @llvm.smul.fix.i32(i32, i32, i32)
