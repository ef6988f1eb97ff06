target datalayout = "e-p:32:32"

define void @memory() { alloca i8 ret void } ; skipped: data layout without 64-bit pointers
