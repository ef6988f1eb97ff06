; expect: valid
; Each access keeps its type.

define i64 @src(i64 noundef %k, ptr noalias %p, ptr %q) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 1, ptr %p, !tbaa !3
  %v = load i64, ptr %q, !tbaa !4
  ret i64 %v
}

define i64 @tgt(i64 noundef %k, ptr noalias %p, ptr %q) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  store i64 1, ptr %p, !tbaa !3
  %v = load i64, ptr %q, !tbaa !4
  ret i64 %v
}

!0 = !{!"root"}
!1 = !{!"a", !0, i64 0}
!2 = !{!"b", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
