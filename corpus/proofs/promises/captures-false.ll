; expect: open
; The target keeps a pointer where the source stores poison.

@g = global ptr null

define i64 @src(i64 noundef %k, ptr captures(none) %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store ptr poison, ptr @g
  ret i64 0
}

define i64 @tgt(i64 noundef %k, ptr captures(none) %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store ptr %p, ptr @g
  ret i64 0
}
