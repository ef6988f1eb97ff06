; expect: 0 --compiler opt-22 -- -passes=instcombine
; target: x86-64
define i32 @abs(i32 %x) nobuiltin noinline {
  ret i32 %x
}
; run: @f(-3) == -3
define i32 @f(i32 %x) {
  %r = call i32 @abs(i32 %x) nobuiltin
  ret i32 %r
}
