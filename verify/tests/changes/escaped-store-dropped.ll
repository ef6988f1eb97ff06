; expect: refuted
; The caller gets a pointer to the variable.

@g = internal global i64 0

define ptr @set(i64 %x) {
  store i64 %x, ptr @g
  ret ptr @g
}

; after

@g = internal global i64 0

define ptr @set(i64 %x) {
  ret ptr @g
}
