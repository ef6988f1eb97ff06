; valid: little-32 little-64
; A constant's bytes are read as narrower numbers.

@c = constant i32 65538, align 4

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %b = load i16, ptr @c
  %r = zext i16 %b to i64
  ret i64 %r
}

define i64 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  ret i64 2
}
