; valid: little-64 big-64
; An integer survives being a pointer.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %p = inttoptr i64 %k to ptr
  %r = ptrtoint ptr %p to i64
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
  ret i64 %k
}
