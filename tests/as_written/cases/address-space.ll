; Another address space has no meaning here.
; expect: 3
; expect: 3 --compiler opt-22

define i8 @load(ptr addrspace(1) %p) {
  %r = load i8, ptr addrspace(1) %p
  ret i8 %r
}
