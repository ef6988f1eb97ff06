; expect: open
; The constant with `undef` is found through a table of pointers.

@g = constant i64 undef
@t = constant [2 x ptr] [ptr @g, ptr @g]

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %i = and i64 %k, 1
  %e = getelementptr ptr, ptr @t, i64 %i
  %p = load ptr, ptr %e
  %x = load i64, ptr %p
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
  %i = and i64 %k, 1
  %e = getelementptr ptr, ptr @t, i64 %i
  %p = load ptr, ptr %e
  %x = load i64, ptr %p
  %r = add i64 %x, %x
  ret i64 %r
}
