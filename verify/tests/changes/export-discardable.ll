; expect: unknown
; No symbol would be emitted.

define i32 @get() {
  ret i32 1
}

; after

define available_externally i32 @get() {
  ret i32 1
}
