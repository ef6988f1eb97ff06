; On a CPU this address space is plain memory. The engine refuses it.
; expect: 3
; expect: 0 --compiler opt-22
; expect: 0 --compiler llc-22 --target x86-64 --target wave64
; expect: 1 | s/ret i8 %r/ret i8 0/

define i8 @load(ptr addrspace(1) %p) {
  %r = load i8, ptr addrspace(1) %p
  ret i8 %r
}
