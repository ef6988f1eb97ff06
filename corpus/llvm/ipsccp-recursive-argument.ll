; `opt -passes=ipsccp` of LLVM 22 takes %a to be always 1, although the recursive call passes it
; the %b that an earlier recursive call set to 7.
; target: x86-64
; opt-flags: -passes=ipsccp
; wrong-in: 22
; right-in: 13 14 15 16 19
; run: @f(1) == 1
; run: @f(2) == 7
define internal void @shift(i32 %a, i32 %b, i32 %n, ptr %out) noinline {
entry:
  %last = icmp eq i32 %n, 0
  br i1 %last, label %done, label %deeper
deeper:
  %less = sub i32 %n, 1
  call void @shift(i32 %b, i32 7, i32 %less, ptr %out)
  ret void
done:
  store i32 %a, ptr %out
  ret void
}

define i32 @f(i32 %n) {
  %out = alloca i32
  call void @shift(i32 1, i32 1, i32 %n, ptr %out)
  %r = load i32, ptr %out
  ret i32 %r
}
