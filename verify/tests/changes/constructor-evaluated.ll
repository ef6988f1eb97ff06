; expect: unknown
; A constructor sets the variable before any call.

@g = internal global i64 0

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @init, ptr null }]

define internal void @init() {
  store i64 7, ptr @g
  ret void
}

define i64 @get() {
  %v = load i64, ptr @g
  ret i64 %v
}

; after

define i64 @get() {
  ret i64 7
}
