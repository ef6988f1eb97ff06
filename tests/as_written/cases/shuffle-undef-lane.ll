; expect: 0 --compiler opt-16 -- -passes=instcombine
; expect: 0 --compiler opt-22 -- -passes=instcombine
; target: x86-64
; run: @f(<1, 2>, <-1, 0>) == <2, 0>
define <2 x i32> @f(<2 x i32> %v, <2 x i32> %m) {
  %e = extractelement <2 x i32> %v, i32 1
  %a = insertelement <2 x i32> undef, i32 %e, i32 0
  %b = and <2 x i32> %a, %m
  ret <2 x i32> %b
}
