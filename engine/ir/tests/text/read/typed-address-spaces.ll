target datalayout = "e-pu3:32:32-p7:160:256"

; prints: define ptr addrspace(3) @f(ptr addrspace(1) %p) {
define i8 addrspace(3)* @f(i32 addrspace(3)* addrspace(1)* %p) {
; prints: %q = load ptr addrspace(3), ptr addrspace(1) %p, align 4
  %q = load i32 addrspace(3)*, i32 addrspace(3)* addrspace(1)* %p
  %r = bitcast i32 addrspace(3)* %q to i8 addrspace(3)*
; prints: ret ptr addrspace(3) %q
  ret i8 addrspace(3)* %r
}

; prints: define void @outer(ptr %p) {
define void @outer(i8 addrspace(1)** %p) { ret void }

define void @fat(i8 addrspace(7)* %p) { ret void } ; skipped: pointer wider than 128 bits
