; expect: valid
; The target may load what the caller has vouched for.

define i64 @src(i64 noundef %k, ptr dereferenceable(8) %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 0
}

define i64 @tgt(i64 noundef %k, ptr dereferenceable(8) %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = load i64, ptr %p, align 1
  ret i64 0
}
