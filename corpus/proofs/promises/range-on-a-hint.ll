; expect: wrong
; A hint gives its argument as the call has passed it.

define i8 @src(i8 %x) {
  ret i8 %x
}

define i8 @tgt(i8 %x) {
  %r = call i8 @llvm.expect.i8(i8 range(i8 0, -1) %x, i8 1)
  ret i8 %r
}
