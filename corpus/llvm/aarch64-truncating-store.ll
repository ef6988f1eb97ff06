; `<3 x i64>` truncated to bytes is stored with wrong lanes.
; target: aarch64
; llc-flags: -O3 -mattr=+v8.2a,+dotprod
; wrong-in: 19 22
; right-in: 13 14 15 16
@g2 = global [3 x i8] zeroinitializer, align 16

; run: @f(<-17, -1, -1072187503>)
define void @f(<3 x i64> %0) {
  %2 = trunc <3 x i64> %0 to <3 x i8>
  store <3 x i8> %2, ptr @g2, align 16
  ret void
}
