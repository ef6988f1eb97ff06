; A division of a one-lane vector by a constant takes in the bits above the lane.
; target: i686
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(<-460988>) == <-4>
define <1 x i22> @f(<1 x i22> %0) {
  %2 = and <1 x i22> %0, <i22 -1662843>
  %3 = srem <1 x i22> %2, <i22 17>
  ret <1 x i22> %3
}
