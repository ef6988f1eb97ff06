; expect: unknown unchanged
; A pointer in another address space may be narrower, and its null may not be zero.

define i1 @changed(ptr addrspace(3) %p) {
  %r = icmp eq ptr addrspace(3) %p, %p
  ret i1 %r
}

define void @same(ptr addrspace(3) %p) {
  store i8 0, ptr addrspace(3) %p
  ret void
}

; after
define i1 @changed(ptr addrspace(3) %p) {
  ret i1 true
}

define void @same(ptr addrspace(3) %p) {
  store i8 0, ptr addrspace(3) %p
  ret void
}
