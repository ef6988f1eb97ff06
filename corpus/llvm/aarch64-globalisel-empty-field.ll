; A shift that leaves none of a mask's bits becomes a bit-field extraction.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 14
; right-in: 13 15 16 19 22
; run: @f(1) == 0
define i32 @f(i32 %0) {
  %2 = and i32 %0, 1
  %3 = lshr i32 %2, 1
  ret i32 %3
}
