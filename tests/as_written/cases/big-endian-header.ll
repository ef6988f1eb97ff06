; A header gives its target's layout, to the buffers too. An `opt` takes any layout.
; expect: 0 --compiler opt-22 -- -passes=instcombine
; target: s390x

; run: @first([i16 258]) == 1
define i8 @first(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
