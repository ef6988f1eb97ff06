; The inputs that phizz chooses include pairs of extremes.
; expect: 1 | s/ret i32 %a/%x = add i32 %a, %b\n%y = icmp eq i32 %x, 2147483647\n%z = icmp eq i32 %b, -1\n%w = and i1 %y, %z\n%r = select i1 %w, i32 0, i32 %a\nret i32 %r/
define i32 @f(i32 %a, i32 %b) {
  ret i32 %a
}
