; expect: invalid
; A variable may have changed before the call.

@g = global i32 5

define i32 @src() {
  %r = load i32, ptr @g
  ret i32 %r
}

define i32 @tgt() {
  ret i32 5
}
