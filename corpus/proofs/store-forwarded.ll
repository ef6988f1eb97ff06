; expect: valid
; A store supplies part of a later load.

define i8 @src(ptr %p, i16 %x) {
  store i16 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @tgt(ptr %p, i16 %x) {
  store i16 %x, ptr %p
  %h = lshr i16 %x, 8
  %r = trunc i16 %h to i8
  ret i8 %r
}
