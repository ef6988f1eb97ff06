; InstCombine takes an array with no zero in it for a string, and calls one byte more dereferenceable.
; target: x86-64
; opt-flags: -passes=instcombine
; wrong-in: 16 19 22
; right-in: 14

@letters = constant [2 x i8] c"xy"

declare ptr @stpncpy(ptr, ptr, i64)

; run: @copy([zero 4], 2)
define void @copy(ptr %target, i64 %count) {
  %end = call ptr @stpncpy(ptr %target, ptr @letters, i64 %count)
  ret void
}
