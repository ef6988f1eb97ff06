; expect: proved refuted
; Neither function is wrong by itself.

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

define void @set(i64 %x) {
  ret void
}

define i64 @get() {
  ret i64 0
}
