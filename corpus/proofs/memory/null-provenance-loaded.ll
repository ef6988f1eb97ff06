; expect: open
; A pointer that is based on null gains nothing from a trip through memory.

define i64 @src(i64 noundef %k, i64 %x) {
entry:
  %a = alloca ptr
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %q = inttoptr i64 %x to ptr
  %v = load i8, ptr %q
  ret i64 0
}

define i64 @tgt(i64 noundef %k, i64 %x) {
entry:
  %a = alloca ptr
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %n = getelementptr i8, ptr null, i64 %x
  store ptr %n, ptr %a
  %q = load ptr, ptr %a
  %v = load i8, ptr %q
  ret i64 0
}
