; A product with the splat of a `zext` from an odd width is wrong.
; target: aarch64
; llc-flags: -O1 -relocation-model=pic
; wrong-in: 15 16 19 22
; right-in: 13 14
; run: @f(-29796335616) == <-43054631223296, -135793712562176>
define <2 x i48> @f(i36 %0) {
  %2 = zext i36 %0 to i48
  %3 = insertelement <2 x i48> poison, i48 %2, i32 0
  %4 = shufflevector <2 x i48> %3, <2 x i48> poison, <2 x i32> zeroinitializer
  %5 = mul <2 x i48> %4, <i48 109091328438889, i48 96069215027553>
  ret <2 x i48> %5
}
