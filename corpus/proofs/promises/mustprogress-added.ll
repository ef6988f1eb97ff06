; expect: open
; The source may spin, and the target may not.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  br label %loop
loop:
  br label %loop
}

define i64 @tgt(i64 noundef %k) mustprogress {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  br label %loop
loop:
  br label %loop
}
