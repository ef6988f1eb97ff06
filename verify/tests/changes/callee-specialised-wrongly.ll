; expect: internal refuted
; The only caller passes 1, not 2.

define internal i64 @add(i64 %a, i64 %b) {
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @f(i64 %x) {
  %r = call i64 @add(i64 %x, i64 1)
  ret i64 %r
}

; after

define internal i64 @add(i64 %a, i64 %b) {
  %r = add i64 %a, 2
  ret i64 %r
}

define i64 @f(i64 %x) {
  %r = call i64 @add(i64 %x, i64 1)
  ret i64 %r
}
