; expect: invalid
; The argument may be null.

define ptr @src(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  ret ptr %p
}

define ptr @tgt(i64 noundef %k, ptr nonnull %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  ret ptr %p
}
