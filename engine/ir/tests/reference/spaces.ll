target triple = "amdgcn-amd-amdhsa"

@local = addrspace(3) global [4 x i32] undef
@table = addrspace(4) constant ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @pair, i64 1)
@pair = addrspace(1) global [2 x i8] [i8 5, i8 6]

; run: @through_table() == 6
define i8 @through_table() {
  %p = load ptr addrspace(1), ptr addrspace(4) @table
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  %r = load i8, ptr %flat
  ret i8 %r
}

; An index is as wide as its pointer, so this one is -1.
; run: @narrow_index(&a+1, 0xffffffff) == 7 with a = [i8 7, 8]
; run: @narrow_index(&a+1, 0xfffffffe) with a = [i8 7, 8]
; gives: offset: -1
define i8 @narrow_index(ptr addrspace(3) %p, i64 %index) {
  %q = getelementptr i8, ptr addrspace(3) %p, i64 %index
  %r = load i8, ptr addrspace(3) %q
  ret i8 %r
}

; run: @narrow_pointers_in_memory(9) == 9
define i32 @narrow_pointers_in_memory(i32 %x) {
  %slot = alloca i32, addrspace(5)
  %pair = alloca { i32, <2 x ptr addrspace(5)> }, addrspace(5)
  %lanes = insertelement <2 x ptr addrspace(5)> zeroinitializer, ptr addrspace(5) %slot, i32 1
  %field = getelementptr i8, ptr addrspace(5) %pair, i32 8
  store <2 x ptr addrspace(5)> %lanes, ptr addrspace(5) %field
  %last = getelementptr ptr addrspace(5), ptr addrspace(5) %field, i32 1
  %again = load ptr addrspace(5), ptr addrspace(5) %last
  %flat = addrspacecast ptr addrspace(5) %again to ptr
  store i32 %x, ptr %flat
  %r = load i32, ptr addrspace(5) %slot
  ret i32 %r
}

; run: @null_narrowed() == -1
define i32 @null_narrowed() {
  %p = addrspacecast ptr null to ptr addrspace(5)
  %r = ptrtoint ptr addrspace(5) %p to i32
  ret i32 %r
}

; run: @widened(<-1, 0>)
; gives: 0x0 under 0xffffffffffffffff;0x0 under 0x0;
define <2 x ptr> @widened(<2 x i32> %bits) {
  %p = inttoptr <2 x i32> %bits to <2 x ptr addrspace(3)>
  %r = addrspacecast <2 x ptr addrspace(3)> %p to <2 x ptr>
  ret <2 x ptr> %r
}

; run: @may_lie_at_zero()
; gives: 0x0 under 0x0;
define i1 @may_lie_at_zero() {
  %r = icmp eq ptr addrspace(3) @local, null
  ret i1 %r
}

; run: @wrong_space()
; gives: Open(Space)
define void @wrong_space() {
  %flat = addrspacecast ptr addrspace(3) @local to ptr
  %global = addrspacecast ptr %flat to ptr addrspace(1)
  store i32 0, ptr addrspace(1) %global
  ret void
}

; run: @two_homes(&a, &a) with a = [i32 0]
; gives: Open(Space)
define void @two_homes(ptr addrspace(1) %p, ptr addrspace(3) %q) {
  ret void
}

; run: @constant([i8 1], [i8 2]) == 1
; run: @constant(&a, &a+1) with a = [i8 1, 2]
; gives: Unmodelled(Aliasing)
define i8 @constant(ptr addrspace(4) %p, ptr addrspace(1) %q) {
  %r = load i8, ptr addrspace(4) %p
  store i8 0, ptr addrspace(1) %q
  ret i8 %r
}

; run: @not_private([i32 3], true) == 3
; run: @not_private([i32 3], false)
; gives: Unmodelled(Aliasing)
define i32 @not_private(ptr %p, i1 %is_passed) {
  %slot = alloca i32, addrspace(5)
  %own = addrspacecast ptr addrspace(5) %slot to ptr
  %q = select i1 %is_passed, ptr %p, ptr %own
  %r = atomicrmw add ptr %q, i32 1 monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret i32 %r
}

; run: @region(null)
; gives: Unmodelled(AddressSpace)
define void @region(ptr addrspace(2) %p) {
  ret void
}

; run: @indices([i8 9, 9, 9, 9, 9]) items [2, 2] group [0, 0, 3]
; gives: [30, 31, 32, 33, 9] under [ff, ff, ff, ff, ff] with [];
define amdgpu_kernel void @indices(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %row = shl i32 %y, 1
  %item = add i32 %row, %x
  %own = getelementptr i32, ptr addrspace(3) @local, i32 %item
  store i32 %item, ptr addrspace(3) %own
  %back = load i32, ptr addrspace(3) %own
  %high = shl i32 %group, 4
  %sum = add i32 %high, %back
  %byte = trunc i32 %sum to i8
  %p = getelementptr i8, ptr addrspace(1) %out, i32 %item
  store i8 %byte, ptr addrspace(1) %p
  ret void
}

; Work-items may store the same value, and read what none of them writes.
; run: @share([i8 4], [i8 0], 0) items [4]
; gives: [4] under [ff]
; run: @share([i8 4], [i8 0], 1) items [2]
; gives: Open(Race)
; run: @share(&a, &a, 0) items [2] with a = [i8 4]
; gives: Open(Race)
; run: @share(&a, &a, 1) with a = [i8 4]
; gives: [4] under [ff]
; run: @share([i8 4], [i8 0], 0) items [5]
; gives: GroupSize
define amdgpu_kernel void @share(ptr %in, ptr %out, i8 %step) "amdgpu-flat-work-group-size"="1,4" {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %item = trunc i32 %x to i8
  %offset = mul i8 %item, %step
  %base = load i8, ptr %in
  %sum = add i8 %base, %offset
  store i8 %sum, ptr %out
  ret void
}

; run: @disowned()
; gives: Undefined(Promise
define i32 @disowned() "amdgpu-no-workitem-id-y" {
  %r = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %r
}
