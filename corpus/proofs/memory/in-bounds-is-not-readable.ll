; expect: open
; An object that can grow has room for a pointer where there is nothing to read yet.

define noundef ptr @src(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  %v = load i8, ptr %p
  %e = getelementptr inbounds i8, ptr %p, i64 8
  ret ptr %e
}

define noundef ptr @tgt(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  %v = load i64, ptr %p, align 1
  %e = getelementptr inbounds i8, ptr %p, i64 8
  ret ptr %e
}
