; valid: little-32 big-32
; The second pointer of a table is 4 bytes in.

@c = constant i64 9
@t = constant [2 x ptr] [ptr null, ptr @c]

define i64 @src(i64 noundef %k) {
entry:
  %m = xor i64 %k, 6364136223846793005
  %is = icmp eq i64 %m, 2862933555777941757
  br i1 %is, label %rare, label %usual
usual:
  ret i64 0
rare:
  %e = getelementptr [2 x ptr], ptr @t, i32 0, i32 1
  %p = load ptr, ptr %e
  %r = load i64, ptr %p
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
  %e = getelementptr i8, ptr @t, i32 4
  %p = load ptr, ptr %e
  %r = load i64, ptr %p
  ret i64 %r
}
