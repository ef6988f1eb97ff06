; expect: invalid
; The range makes the target wrong.

define i8 @src(i8 %x) {
  ret i8 %x
}

define range(i8 0, 4) i8 @tgt(i8 %x) {
  ret i8 %x
}
