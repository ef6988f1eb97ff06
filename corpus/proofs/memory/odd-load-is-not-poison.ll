; expect: open
; The result of a load of the wrong odd width is undefined, which a mask clears.

define i1 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i1 0
rare:
  store i8 1, ptr %a
  %v = load i1, ptr %a
  %r = and i1 %v, false
  ret i1 %r
}

define i1 @tgt(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i1 0
rare:
  ret i1 true
}
