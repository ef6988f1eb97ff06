; expect: invalid
; One value of x in 2^32, which is no constant of either function.

define i32 @src(i32 noundef %n, i32 %x) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i32 [ 0, %entry ], [ %s1, %loop ]
  %s1 = add i32 %s, %x
  %k1 = add i32 %k, 1
  %c = icmp ult i32 %k1, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %s1
}

define i32 @tgt(i32 noundef %n, i32 %x) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i32 [ 0, %entry ], [ %s1, %loop ]
  %m = mul i32 %x, 77
  %e = icmp eq i32 %m, 123456789
  %y = select i1 %e, i32 0, i32 %x
  %s1 = add i32 %s, %y
  %k1 = add i32 %k, 1
  %c = icmp ult i32 %k1, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %s1
}
