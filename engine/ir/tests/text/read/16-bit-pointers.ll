target datalayout = "e-p:16:8"

; prints: define i8 @arithmetic(i8 %x) {
define i8 @arithmetic(i8 %x) { ret i8 %x }
define i8 @memory(i8* %p) { ret i8 0 } ; skipped: data layout without 32-bit or 64-bit pointers
define void @stack() { alloca i8 ret void } ; skipped: data layout without 32-bit or 64-bit pointers
