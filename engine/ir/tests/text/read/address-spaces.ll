; prints itself
target datalayout = "e-p3:32:32-p5:32:32"

@shared = internal addrspace(3) global [4 x i32] undef, align 4
@table = constant ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i64 4), align 8

; run: @f(&a, null) with a = [zero 8]
define ptr addrspace(1) @f(ptr addrspace(1) align 8 nonnull %p, ptr addrspace(3) %q) {
  %slot = alloca i64, align 8, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %slot, ptr addrspace(1) %p, i64 8, i1 false)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %next = getelementptr inbounds i32, ptr addrspace(3) %q, i32 1
  %same = icmp eq ptr addrspace(3) %next, @shared
  store ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr addrspace(1) %p, align 8
  %number = ptrtoint ptr addrspace(3) %next to i32
  %loaded = load ptr addrspace(1), ptr %flat, align 8
  %r = select i1 %same, ptr addrspace(1) %loaded, ptr addrspace(1) null
  ret ptr addrspace(1) %r
}

declare void @llvm.lifetime.start.p5(ptr addrspace(5))
declare void @llvm.memcpy.p5.p1.i64(ptr addrspace(5), ptr addrspace(1), i64, i1)
