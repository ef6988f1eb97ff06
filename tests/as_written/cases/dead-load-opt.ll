; expect: 0 --compiler opt-22 -- -passes=simplifycfg
; target: x86-64
; run: @f(true, 3) == 0
define i32 @f(i1 %c, i32 %x) {
entry:
  %p = alloca i32
  call void @llvm.lifetime.start.p0(ptr %p)
  store volatile i32 %x, ptr %p
  br i1 %c, label %end, label %mid
end:
  call void @llvm.lifetime.end.p0(ptr %p)
  br label %mid
mid:
  %k = icmp eq i32 %x, 3
  br i1 %k, label %out, label %use
use:
  %v = load i32, ptr %p
  br label %out
out:
  %r = phi i32 [ 0, %mid ], [ %v, %use ]
  ret i32 %r
}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
