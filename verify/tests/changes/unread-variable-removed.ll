; expect: proved
; Nothing reads the variable.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

; after

define void @set(i64 %x) {
  ret void
}
