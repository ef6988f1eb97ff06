; expect: unknown unchanged
; An outside caller may need it.

define i64 @f() {
  ret i64 1
}

define i64 @h() {
  ret i64 1
}

; after

define i64 @h() {
  ret i64 1
}
