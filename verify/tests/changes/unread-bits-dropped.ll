; expect: unknown unchanged
; The only reader ignores the bits that differ.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  %r = and i64 %v, 1
  ret i64 %r
}

; after

@g = internal global i64 0

define void @set(i64 %x) {
  %y = and i64 %x, 1
  store i64 %y, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  %r = and i64 %v, 1
  ret i64 %r
}
