; expect: open
; The callee need not be C's.

define void @src(ptr %p) {
  %r = call ptr @memset(ptr %p, i32 0, i64 1) nobuiltin
  ret void
}

define void @tgt(ptr %p) {
  store i8 0, ptr %p
  ret void
}

declare ptr @memset(ptr, i32, i64)
