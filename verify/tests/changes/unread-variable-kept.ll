; expect: proved
; Nothing reads the variable, although it stays.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

; after

@g = internal global i64 0

define void @set(i64 %x) {
  ret void
}
