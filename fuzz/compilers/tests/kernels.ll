; The last store of each function is of an integer, in which a test plants a fault.
target triple = "amdgcn-amd-amdhsa"

@tile = addrspace(3) global [128 x i64] undef
@count = addrspace(1) global i32 7

define amdgpu_kernel void @arguments(i1 %flag, <3 x i16> %lanes, i8 %byte, { i8, i64 } %pair, ptr addrspace(1) %out) {
  %lane = extractelement <3 x i16> %lanes, i32 2
  %member = extractvalue { i8, i64 } %pair, 1
  %first = sext i16 %lane to i32
  %second = trunc i64 %member to i32
  %chosen = select i1 %flag, i32 %first, i32 %second
  %small = zext i8 %byte to i32
  %r = add i32 %chosen, %small
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @indices(ptr addrspace(1) %out, ptr addrspace(4) %in) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %source = getelementptr i32, ptr addrspace(4) %in, i32 %group
  %loaded = load i32, ptr addrspace(4) %source
  %r = add i32 %loaded, %x
  %own = getelementptr [72 x i32], ptr addrspace(1) %out, i32 %y, i32 %x
  store i32 %r, ptr addrspace(1) %own
  ret void
}

define amdgpu_kernel void @local(ptr addrspace(3) %out, i64 %value) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i64, ptr addrspace(3) @tile, i32 %x
  store volatile i64 %value, ptr addrspace(3) %slot, align 4
  %flat = addrspacecast ptr addrspace(3) %slot to ptr
  %high = getelementptr i8, ptr %flat, i64 4
  %r = load volatile i32, ptr %high
  %own = getelementptr i32, ptr addrspace(3) %out, i32 %x
  store i32 %r, ptr addrspace(3) %own
  ret void
}

define ptr addrspace(5) @private(ptr addrspace(5) %out, <2 x ptr addrspace(3)> %pointers) {
  %pointer = extractelement <2 x ptr addrspace(3)> %pointers, i32 1
  %r = load i32, ptr addrspace(3) %pointer
  store i32 %r, ptr addrspace(5) %out
  %next = getelementptr i32, ptr addrspace(5) %out, i32 1
  ret ptr addrspace(5) %next
}

define void @calls(ptr addrspace(5) byval(i32) %copy, ptr addrspace(1) %out) {
  %r = call i32 @private_helper(ptr addrspace(5) %copy)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define i32 @private_helper(ptr addrspace(5) %p) noinline {
  %r = load i32, ptr addrspace(5) %p
  store i32 %r, ptr addrspace(1) @count
  ret i32 %r
}

define amdgpu_ps void @shader(ptr addrspace(1) inreg %out, <2 x i32> inreg %uniform, i32 %own) {
  %lane = extractelement <2 x i32> %uniform, i32 1
  %r = sub i32 %own, %lane
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define void @markers() {
  %lanes = call <2 x i32> asm "; def $0", "=s"()
  %r = extractelement <2 x i32> %lanes, i32 1
  call void asm sideeffect "; use $0", "{s8}"(i32 %r)
  ret void
}
