; Only 8 bytes of a `<16 x i1>` argument are passed on the stack.
; target: s390x
; llc-flags: -O3 -mcpu=z15
; wrong-in: 14 16 19 22
; right-in:
@g0 = global [16 x i8] zeroinitializer, align 1

; run: @f(<false, false, false, false, false, false, true, false, false, false, false, false, false, false, false, false>, <0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0>)
define void @f(<16 x i1> %0, <16 x i16> %1) {
  call void @f1(<16 x i16> %1, <16 x i16> %1, <16 x i16> %1, <16 x i16> %1, <16 x i1> %0)
  ret void
}

define internal void @f1(<16 x i16> %0, <16 x i16> %1, <16 x i16> %2, <16 x i16> %3, <16 x i1> %4) noinline {
  %6 = sext <16 x i1> %4 to <16 x i8>
  store <16 x i8> %6, ptr @g0, align 1
  ret void
}
