; expect: open
; Fresh memory is undef, so the sum may be odd, and the product may not.

define i8 @src() {
  %p = alloca i8
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt() {
  %p = alloca i8
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}
