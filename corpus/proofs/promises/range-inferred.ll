; expect: valid
; The range of a call and of the result are both right.

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %r = call i64 @llvm.ctpop.i64(i64 %k)
  ret i64 %r
}

define range(i64 0, 65) i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %r = tail call range(i64 0, 65) i64 @llvm.ctpop.i64(i64 %k)
  ret i64 %r
}
