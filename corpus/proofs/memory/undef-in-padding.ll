; expect: open
; The padding of an initialiser is `undef`.

@g = constant { i8, i32 } { i8 1, i32 2 }

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %x = load i64, ptr @g, align 4
  %r = mul i64 %x, 2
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
  %x = load i64, ptr @g, align 4
  %r = add i64 %x, %x
  ret i64 %r
}
