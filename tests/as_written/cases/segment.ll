; A segment of x86 has no meaning here.
; expect: 3 --compiler llc-22 --target x86-64

define i8 @load(ptr addrspace(256) %p) {
  %r = load i8, ptr addrspace(256) %p
  ret i8 %r
}
