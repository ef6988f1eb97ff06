; expect: invalid
; A promise counts even on a load that could be replaced by its value.

define i64 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 %k, ptr %a
  %v = load i64, ptr %a
  ret i64 %v
}

define i64 @tgt(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 %k, ptr %a
  %v = load i64, ptr %a, !range !0
  ret i64 %v
}

!0 = !{i64 0, i64 8}
