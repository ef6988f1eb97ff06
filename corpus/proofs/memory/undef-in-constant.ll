; expect: open
; Twice `undef` is even, but its sum with itself is anything.

@g = constant i64 undef

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %x = load i64, ptr @g
  %r = mul i64 %x, 2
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
  %x = load i64, ptr @g
  %r = add i64 %x, %x
  ret i64 %r
}
