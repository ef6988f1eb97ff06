; expect: invalid
; Nothing says that the pointer is aligned.

define i64 @src(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  ret i64 0
}

define i64 @tgt(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 8, i1 false)
  ret i64 0
}
