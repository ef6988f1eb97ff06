; The target under test decides what the numbers in a buffer are made of.
; expect: 0 --target s390x --compiler opt-22 -- -passes=instcombine
; expect: 1 --target x86-64 --compiler opt-22 -- -passes=instcombine

; run: @first([i16 258]) == 1
define i8 @first(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
