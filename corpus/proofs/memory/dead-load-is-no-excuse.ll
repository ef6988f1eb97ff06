; expect: invalid
; A load from a dead alloca is poison, and the source goes on.

define i64 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = load i64, ptr %a
  ret i64 1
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
  ret i64 2
}
