; expect: unchanged proved
; Neither address is significant.

@a = private unnamed_addr constant [2 x i8] c"hi"

@b = private unnamed_addr constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @a
}

define ptr @h() {
  ret ptr @b
}

; after

@a = private unnamed_addr constant [2 x i8] c"hi"

define ptr @f() {
  ret ptr @a
}

define ptr @h() {
  ret ptr @a
}
