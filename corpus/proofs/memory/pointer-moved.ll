; expect: invalid
; No byte of the buffer matters, but the counterexample must keep those that its pointer needs.

define ptr @src(ptr %p) {
  ret ptr %p
}

define ptr @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}
