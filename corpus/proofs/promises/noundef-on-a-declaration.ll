; expect: wrong
; A call inherits the promises of its declaration, so the target needs a pointer that is not null.

define void @src(ptr noundef %p) {
  ret void
}

define void @tgt(ptr noundef %p) {
  %r = call ptr @memset(ptr %p, i32 0, i64 0)
  ret void
}

declare ptr @memset(ptr nonnull noundef, i32, i64)
