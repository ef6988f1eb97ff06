; valid: big-32 big-64
; The last byte of an `i20` has no padding.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %a = alloca i32, align 4
  store i20 74565, ptr %a, align 4
  %q = getelementptr i8, ptr %a, i32 2
  %b = load i8, ptr %q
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
  ret i64 69
}
