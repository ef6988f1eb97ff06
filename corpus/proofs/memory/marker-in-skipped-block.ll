; expect: invalid
; A start marker anywhere makes the alloca start dead.

define i64 @src(i64 noundef %k) {
entry:
  %a = alloca i64, align 8
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 %k, ptr %a
  %z = icmp eq i64 %k, 0
  br i1 %z, label %never, label %done
done:
  ret i64 1
never:
  unreachable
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
  store i64 %k, ptr %a
  %z = icmp eq i64 %k, 0
  br i1 %z, label %never, label %done
done:
  ret i64 1
never:
  call void @llvm.lifetime.start.p0(ptr %a)
  unreachable
}
