; A wide integer that is too great for a `float` does not become infinity.
; target: x86-64
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in:
; run: @f(0x10000000000000000000000000000000000000000000000000000000000000000000000) == inf
define float @f(i300 %x) {
  %r = uitofp i300 %x to float
  ret float %r
}
