; expect: open
; The second initialiser is poison.

@bytes = global [4 x i8] zeroinitializer
@plain = constant ptr getelementptr (i8, ptr @bytes, i64 9)
@flagged = constant ptr getelementptr inbounds (i8, ptr @bytes, i64 9)

define ptr @src() {
  %p = load ptr, ptr @plain
  ret ptr %p
}

define ptr @tgt() {
  %p = load ptr, ptr @flagged
  ret ptr %p
}
