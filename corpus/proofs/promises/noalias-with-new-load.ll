; expect: open
; The source's `noalias` does not cover a load that the source lacks.

define i64 @src(i64 noundef %k, ptr noalias %p, ptr dereferenceable(8) %q) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 1, ptr %p
  ret i64 0
}

define i64 @tgt(i64 noundef %k, ptr noalias %p, ptr dereferenceable(8) %q) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 1, ptr %p
  %v = load i64, ptr %q, align 1
  ret i64 0
}
