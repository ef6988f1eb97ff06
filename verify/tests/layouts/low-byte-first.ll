; valid: little-32 little-64
; The first byte is the lowest.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %a = alloca i64, align 8
  store i64 %k, ptr %a, align 8
  %b = load i8, ptr %a
  %r = zext i8 %b to i64
  ret i64 %r
}

define i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %r = and i64 %k, 255
  ret i64 %r
}
