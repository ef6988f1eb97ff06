; A `byval` argument is assembled beyond the frame, over the saved return address.
; target: ppc64le
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0, &a) with a = [zero 4]
define void @f(i128 %0, ptr %1) {
  call void @f1(i128 %0, ptr byval([3 x i7]) align 1 %1)
  ret void
}

define internal void @f1(i128 %0, ptr byval([3 x i7]) align 1 %1) noinline {
  ret void
}
