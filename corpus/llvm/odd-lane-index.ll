; A variable index into lanes of an odd width takes the wrong bits.
; target: aarch64
; llc-flags: -O2
; wrong-in: 13 14 15 16
; right-in: 19 22
; run: @f(<24360736, -30567759, -18387391, -6207022, 5973346, 18153714, 30334083, -24594413, -12414044, -233676, 11946692, 24127061, -30801435, -18621066, -6440698, 5739671>, 1) == -30567759
define i26 @f(<16 x i26> %0, i32 %1) {
  %3 = extractelement <16 x i26> %0, i32 %1
  ret i26 %3
}
