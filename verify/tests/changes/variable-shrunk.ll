; expect: proved unknown
; The variable has another representation, which no caller can tell.

@g = internal global i64 0

define void @set() {
  store i64 42, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}

; after

@g = internal global i1 false

define void @set() {
  store i1 true, ptr @g
  ret void
}

define i64 @get() {
  %b = load i1, ptr @g
  %v = select i1 %b, i64 42, i64 0
  ret i64 %v
}
