; expect: unknown
; Whatever fills the old variable from outside fills the new one too.

@g = internal externally_initialized global [2 x i32] zeroinitializer

define i32 @get() {
  %v = load i32, ptr @g
  ret i32 %v
}

; after

@g.0 = internal externally_initialized global i32 0

define i32 @get() {
  %v = load i32, ptr @g.0
  ret i32 %v
}
