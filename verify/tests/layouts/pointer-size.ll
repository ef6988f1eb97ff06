; valid: little-32 big-32
; A stored pointer leaves the next word alone.

define i64 @src(i64 noundef %k, ptr noundef %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %q = getelementptr i8, ptr %p, i32 4
  store i32 7, ptr %q, align 1
  store ptr null, ptr %p, align 1
  %b = load i32, ptr %q, align 1
  %r = zext i32 %b to i64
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
  %q = getelementptr i8, ptr %p, i32 4
  store i32 7, ptr %q, align 1
  store ptr null, ptr %p, align 1
  ret i64 7
}
