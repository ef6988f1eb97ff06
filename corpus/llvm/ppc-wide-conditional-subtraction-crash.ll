; Expanding an `atomicrmw usub_cond` of 128 bits crashes.
; target: ppc64le
; llc-flags: -O2
; wrong-in: 20 21 22
; right-in:

; run: @take([i128 9], 4) == 9
define i128 @take(ptr %stock, i128 %wanted) {
  %before = atomicrmw usub_cond ptr %stock, i128 %wanted monotonic
  ret i128 %before
}
