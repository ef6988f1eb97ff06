; Selecting an `atomicrmw usub_cond` of a byte aborts.
; target: s390x
; llc-flags: -O2
; wrong-in: 20 21 22
; right-in:

; run: @take([i8 9], 4) == 9
define i8 @take(ptr %stock, i8 %wanted) {
  %before = atomicrmw usub_cond ptr %stock, i8 %wanted monotonic
  ret i8 %before
}
