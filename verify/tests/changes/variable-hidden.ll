; expect: unknown
; Other shared objects could no longer name it.

@v = global i32 0

define i32 @get() {
  ret i32 1
}

; after

@v = hidden global i32 0

define i32 @get() {
  ret i32 1
}
