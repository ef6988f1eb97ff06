; A callee to specialise, a variable that nothing reads, and two constants to merge.

@last = internal global i32 0
@first = private unnamed_addr constant [2 x i8] c"hi"
@second = private unnamed_addr constant [2 x i8] c"hi"

define internal i32 @add(i32 %a, i32 %b) noinline {
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @increment(i32 %x) {
  store i32 %x, ptr @last
  %r = call i32 @add(i32 %x, i32 1)
  ret i32 %r
}

define ptr @choose(i1 %c) {
  %r = select i1 %c, ptr @first, ptr @second
  ret ptr %r
}
