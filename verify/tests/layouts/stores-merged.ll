; valid: big-32 big-64
; Two stores to the caller's memory become one.

define i64 @src(i64 noundef %k, ptr noundef %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %q = getelementptr i8, ptr %p, i32 1
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i64 0
}

define i64 @tgt(i64 noundef %k, ptr noundef %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i16 258, ptr %p, align 1
  ret i64 0
}
