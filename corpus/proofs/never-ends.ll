; expect: open
; The target hangs for one input, which no run can show.

define i8 @src(i8 noundef %x) {
  ret i8 0
}

define i8 @tgt(i8 noundef %x) {
entry:
  br label %loop
loop:
  %c = icmp eq i8 %x, 7
  br i1 %c, label %loop, label %exit
exit:
  ret i8 0
}
