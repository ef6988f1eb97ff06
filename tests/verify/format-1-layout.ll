; A counterexample of phizz 0.1.0, in format 1.
; | the source returns 8 bytes into buffer 1, and the target 4 bytes into buffer 1
; run: @src(&a) with a = []
define ptr @src(ptr %p) {
  %q = getelementptr { i32, i64 }, ptr %p, i64 0, i32 1
  ret ptr %q
}

; run: @tgt(&a) with a = []
define ptr @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}
