; A kernel keeps its stack canary where a user's process has none.
; expect: 3 --compiler llc-22 --target x86-64
define i8 @f(i8 %x) sspreq {
  ret i8 %x
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Code Model", i32 2}
