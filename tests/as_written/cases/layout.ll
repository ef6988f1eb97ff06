; `opt` and the engine follow the file's layout. `llc` would put the field elsewhere.
; expect: 0 --target x86-64
; expect: 0 --target x86-64 --compiler opt-22 -- -passes=instcombine
; expect: 0 --target x86-64 --compiler opt-16 -- -passes=instcombine
; expect: 3 --target x86-64 --compiler llc-22
target datalayout = "e-p:64:64"

; run: @f([i32 1, 2, 3]) == 2
define i32 @f(ptr %p) {
  %q = getelementptr { i32, i64 }, ptr %p, i64 0, i32 1
  %r = load i32, ptr %q
  ret i32 %r
}
