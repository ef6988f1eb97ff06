; expect: unknown
; Other modules read the alias.

@a = global i32 1
@b = global i32 2
@c = alias i32, ptr @a

define i32 @get() {
  ret i32 1
}

; after

@a = global i32 1
@b = global i32 2
@c = alias i32, ptr @b

define i32 @get() {
  ret i32 1
}
