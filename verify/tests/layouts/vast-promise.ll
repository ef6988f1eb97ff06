; valid: none
; A size that no object can have is not cut to the width of a pointer.

@c = constant i64 9

define i64 @sized(ptr %p) {
  ret i64 0
}

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 0
}

define i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %r = call i64 @sized(ptr dereferenceable(4294967297) @c)
  ret i64 %r
}
