; expect: open
; The promise has moved to another loop.

define i64 @src(i64 noundef %k, i1 %c, i1 %d) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  br label %first
first:
  br i1 %c, label %first, label %second, !llvm.loop !0
second:
  br i1 %d, label %second, label %done
done:
  ret i64 0
}

define i64 @tgt(i64 noundef %k, i1 %c, i1 %d) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  br label %first
first:
  br i1 %c, label %first, label %second
second:
  br i1 %d, label %second, label %done, !llvm.loop !0
done:
  ret i64 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
