; An internal global counts once a caller has its address, directly or through another.
; expect: 0 | p;d
; expect: 1 | s/"ab"/"ac"/
; expect: 1 | s/"cd"/"ce"/
; expect: 1 | s/internal global/internal constant/
@first = private constant [2 x i8] c"ab"
@second = private constant [2 x i8] c"cd"
@holder = internal global ptr @first
@exported = global ptr @second

define ptr @f() {
  ret ptr @holder
}
