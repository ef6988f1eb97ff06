; Neither caller nor callee copies a `byval` argument.
; target: s390x
; llc-flags: -O0
; wrong-in: 14 16 19 22
; right-in:
; run: @f(&a) with a = [x"20b141d262f28313"]
define void @f(ptr %0) {
  call void @f3(ptr byval(double) align 8 %0)
  ret void
}

define internal void @f3(ptr byval(double) align 8 %0) noinline {
  store double 0x0000000000000000, ptr %0, align 8
  ret void
}
