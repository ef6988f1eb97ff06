; expect: invalid
; The counter in memory loses its second byte, which shows only where n is 256.

define i32 @src(i32 noundef %n) {
entry:
  %p = alloca i32
  %q = getelementptr i8, ptr %p, i64 1
  store i32 1, ptr %p
  br label %loop
loop:
  %s = load i32, ptr %p
  %t = add i32 %s, 1
  store i32 %t, ptr %p
  store i8 0, ptr %q
  %c = icmp ult i32 %t, %n
  br i1 %c, label %loop, label %exit
exit:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt(i32 noundef %n) {
entry:
  br label %loop
loop:
  %v = phi i32 [ 1, %entry ], [ %t, %loop ]
  %t = add i32 %v, 1
  %c = icmp ult i32 %t, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %t
}
