; expect: proved
; Nothing writes the variable.

@g = internal global i64 0

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}

; after

define i64 @get() {
  ret i64 0
}
