; expect: open
; The call may never return, and then the source does not divide.

define void @wait(i8 %x) {
entry:
  br label %loop
loop:
  %c = icmp eq i8 %x, 0
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define i8 @src(i8 noundef %x) {
  call void @wait(i8 %x)
  %r = udiv i8 1, %x
  ret i8 %r
}

define i8 @tgt(i8 noundef %x) {
  %r = udiv i8 1, %x
  call void @wait(i8 %x)
  ret i8 %r
}
