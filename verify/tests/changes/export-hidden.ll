; expect: unknown
; An outside caller can no longer name it.

define i64 @f() {
  ret i64 1
}

; after

define internal i64 @f() {
  ret i64 1
}
