; expect: open
; The callee reads its caller's alloca through a global.

@g = global ptr null

define i64 @peek() {
  %p = load ptr, ptr @g
  %v = load i64, ptr %p
  ret i64 %v
}

define i64 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 5, ptr %a
  store ptr %a, ptr @g
  %r = call i64 @peek()
  store ptr null, ptr @g
  ret i64 %r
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
  store i64 5, ptr %a
  store ptr %a, ptr @g
  %r = tail call i64 @peek()
  store ptr null, ptr @g
  ret i64 %r
}
