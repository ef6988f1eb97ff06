; disable: ext-cost-model

; Counted as costly, an extension that was free may become two.
define i64 @free(ptr %p, i32 %y) {
  %x = load i32, ptr %p
  %a = add nuw i32 %x, %y
  %e = zext i32 %a to i64
  ret i64 %e
}
define i64 @free.all(ptr %p, i32 %y) {
  %x = load i32, ptr %p
  %ex = zext i32 %x to i64
  %ey = zext i32 %y to i64
  %a = add nuw i64 %ex, %ey
  ret i64 %a
}
