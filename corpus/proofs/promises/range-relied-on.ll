; expect: valid
; The source's range makes the mask needless.

define i64 @src(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = load i64, ptr %p, !range !0
  %r = and i64 %v, 7
  ret i64 %r
}

define i64 @tgt(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = load i64, ptr %p
  ret i64 %v
}

!0 = !{i64 0, i64 8}
