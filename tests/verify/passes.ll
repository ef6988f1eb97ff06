; Each function gives a pass something that a planted fault gets wrong.

define i32 @negate(i32 %x) {
  %r = sub i32 0, %x
  ret i32 %r
}

; Moving the extension is wrong for one loaded value in 2^32.
define i64 @needle(ptr %p) {
  %x = load i32, ptr %p
  %t = add nuw i32 %x, 1
  %r = sext i32 %t to i64
  ret i64 %r
}

define i64 @non_negative(ptr %p) {
  %x = load i8, ptr %p
  %t = and i8 %x, 15
  %r = zext nneg i8 %t to i64
  ret i64 %r
}

define i32 @halves(i1 %c, { i32, i32 } %pair) {
entry:
  %a = alloca [3 x i32]
  %middle = getelementptr i32, ptr %a, i64 1
  br i1 %c, label %low, label %high
low:
  store { i32, i32 } %pair, ptr %a
  br label %join
high:
  store { i32, i32 } %pair, ptr %middle
  br label %join
join:
  %r = load i32, ptr %middle
  ret i32 %r
}
