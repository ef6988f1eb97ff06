; expect: valid
; A pointer keeps its object in memory.

define ptr @src(i64 noundef %k, ptr %p) {
entry:
  %a = alloca ptr
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  call void @llvm.lifetime.start.p0(ptr %a)
  store ptr %p, ptr %a
  %q = load ptr, ptr %a
  ret ptr %q
}

define ptr @tgt(i64 noundef %k, ptr %p) {
entry:
  %a = alloca ptr
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret ptr null
rare:
  ret ptr %p
}
