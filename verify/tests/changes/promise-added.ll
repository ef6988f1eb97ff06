; expect: refuted
; Only the attribute has changed.

define i64 @f() {
  ret i64 1
}

; after

define range(i64 0, 1) i64 @f() {
  ret i64 1
}
