; expect: valid
; A field is known, although its struct has padding.

@g = constant { i8, i32 } { i8 1, i32 2 }

define i32 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i32 0
rare:
  %p = getelementptr i8, ptr @g, i64 4
  %x = load i32, ptr %p
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @tgt(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i32 0
rare:
  ret i32 4
}
