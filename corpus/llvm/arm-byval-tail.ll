; The last half-word of a `byval` argument is stored over the caller's saved registers.
; target: arm
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(&a) with a = [zero 8]
define void @f(ptr %0) {
  call void @f2(ptr byval([3 x i16]) align 2 %0)
  ret void
}

define internal void @f2(ptr byval([3 x i16]) align 2 %0) noinline {
  ret void
}
