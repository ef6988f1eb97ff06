; expect: open
; The wide undef has high bits.

define i32 @src(i8 %x) {
  %o = or i8 %x, undef
  %r = zext i8 %o to i32
  ret i32 %r
}

define i32 @tgt(i8 %x) {
  %w = zext i8 %x to i32
  %r = or i32 %w, undef
  ret i32 %r
}
