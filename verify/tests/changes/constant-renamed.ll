; expect: proved
; No caller knows its name.

@a = private constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @a
}

; after

@b = private constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @b
}
