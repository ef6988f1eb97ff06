; expect: unknown
; An outside caller may read it.

@g = global i64 3

define i64 @f() {
  ret i64 1
}

; after

define i64 @f() {
  ret i64 1
}
