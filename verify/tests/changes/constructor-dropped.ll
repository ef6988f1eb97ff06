; expect: unknown
; The function no longer runs at the start.

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @get, ptr null }]

define i32 @get() {
  ret i32 1
}

; after

define i32 @get() {
  ret i32 1
}
