target datalayout = "e-p:64:64:64:32"

define void @memory(ptr %p) { ret void } ; skipped: data layout whose indices are not as wide as its pointers
