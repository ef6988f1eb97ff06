; expect: unknown proved
; Its address is taken, so its caller does not stand for it.

@table = global ptr @add

define internal i64 @add(i64 %a, i64 %b) {
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @f(i64 %x) {
  %r = call i64 @add(i64 %x, i64 1)
  ret i64 %r
}

; after

@table = global ptr @add

define internal i64 @add(i64 %a, i64 %b) {
  %r = add i64 %a, 1
  ret i64 %r
}

define i64 @f(i64 %x) {
  %r = call i64 @add(i64 %x, i64 1)
  ret i64 %r
}
