; expect: proved
; A definition may be aligned further.

@g = global i64 0, align 1

define i64 @get() {
  %v = load i64, ptr @g, align 1
  ret i64 %v
}

; after

@g = global i64 0, align 8

define i64 @get() {
  %v = load i64, ptr @g, align 8
  ret i64 %v
}
