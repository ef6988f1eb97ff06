; expect: unchanged unknown
; The two addresses were distinct.

@a = private constant [2 x i8] c"hi"

@b = private constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @a
}

define ptr @h() {
  ret ptr @b
}

; after

@a = private constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @a
}

define ptr @h() {
  ret ptr @a
}
