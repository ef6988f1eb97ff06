; expect: valid
; Both call the same symbol.

define weak i64 @five() {
  ret i64 5
}

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = call i64 @five()
  %r = mul i64 %v, 2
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
  %v = call i64 @five()
  %r = shl i64 %v, 1
  ret i64 %r
}
