; valid: little-32 big-32
; The high half of an index counts for nothing.

define i64 @src(i64 noundef %k, ptr noundef %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %i = shl i64 %k, 32
  %q = getelementptr i8, ptr %p, i64 %i
  %c = icmp eq ptr %p, %q
  %r = zext i1 %c to i64
  ret i64 %r
}

define i64 @tgt(i64 noundef %k, ptr noundef %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 1
}
