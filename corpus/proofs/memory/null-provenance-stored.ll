; expect: open
; The caller can use the pointer that the source leaves, but not this one.

define i64 @src(i64 noundef %k, i64 %x, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 %x, ptr %p, align 8
  ret i64 0
}

define i64 @tgt(i64 noundef %k, i64 %x, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %n = getelementptr i8, ptr null, i64 %x
  store ptr %n, ptr %p
  ret i64 0
}
