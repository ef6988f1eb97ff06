; expect: wrong
; The alloca of a callee that has returned is dead too, and no more than that.

define ptr @local() {
  %a = alloca i8
  ret ptr %a
}

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %p = call ptr @local()
  %v = load i8, ptr %p
  ret i64 1
}

define i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 2
}
