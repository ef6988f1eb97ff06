; expect: refuted unchanged
; Another function reads the variable.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}

; after

@g = internal global i64 0

define void @set(i64 %x) {
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}
