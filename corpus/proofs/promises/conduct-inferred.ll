; expect: valid
; All these are evident from the text.

define i64 @src(i64 noundef %k, ptr %p) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = load i64, ptr %p
  ret i64 %v
}

define i64 @tgt(i64 noundef %k, ptr readonly captures(none) %p) mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: read) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %v = load i64, ptr %p
  ret i64 %v
}
