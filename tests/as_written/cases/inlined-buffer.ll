; expect: 0 --compiler opt-22 -- -O2
; target: x86-64
; run: @f(1, 2, 7) == 7
define internal i8 @pick(i64 %i, i64 %j, i8 %x) {
  %buf = alloca [32768 x i8]
  %p = getelementptr i8, ptr %buf, i64 %i
  %q = getelementptr i8, ptr %buf, i64 %j
  store i8 %x, ptr %p
  store i8 1, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @f(i64 %i, i64 %j, i8 %x) {
  %r = call i8 @pick(i64 %i, i64 %j, i8 %x)
  ret i8 %r
}
