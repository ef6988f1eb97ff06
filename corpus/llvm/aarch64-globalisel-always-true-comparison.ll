; An `fcmp true` that is combined with another condition makes the branch go the wrong way.
; target: aarch64
; llc-flags: -O0
; wrong-in: 14 16 19 22
; right-in:
; run: @f(2.0, true) == 7
define i32 @f(float %x, i1 %c) {
  %always = fcmp true float %x, %x
  %both = and i1 %always, %c
  br i1 %both, label %yes, label %no
yes:
  ret i32 7
no:
  ret i32 9
}
