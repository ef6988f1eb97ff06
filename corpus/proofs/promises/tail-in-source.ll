; expect: open
; The source is undefined, since a tail call writes its alloca.

define i64 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  tail call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 8, i1 false)
  %r = load i64, ptr %a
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
  ret i64 0
}
