; valid: little-64 big-64
; With `inbounds`, an index that does not fit is poison, even if its stride is 0.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 5
}

define i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %a = alloca i64, align 8
  store i64 5, ptr %a, align 8
  %q = getelementptr inbounds {}, ptr %a, i64 2147483648
  %r = load i64, ptr %q, align 8
  ret i64 %r
}
