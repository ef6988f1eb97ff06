; A call of a `preserve_nonecc` function passes its argument where the callee does not look.
; target: aarch64
; llc-flags: -O0 -fast-isel -global-isel=0
; wrong-in: 19 22
; right-in:
; run: @f(5) == 5
define i32 @f(i32 %x) {
  %r = call preserve_nonecc i32 @same(i32 %x)
  ret i32 %r
}

define preserve_nonecc i32 @same(i32 %x) noinline {
  ret i32 %x
}
