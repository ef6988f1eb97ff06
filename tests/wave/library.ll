; Each lane has its own length, and its own direction of overlap.

; run: @move(&a, &a+2, 5) with a = [x"0102030405060708"]
; run: @move(&a+3, &a, 4) with a = [x"0102030405060708"]
; run: @move(&a+1, &a, 0) with a = [x"0102030405060708"]
define void @move(ptr %to, ptr %from, i32 %length) {
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %length, i1 false)
  ret void
}

; run: @fill(&a, 7, 3) with a = [x"0102030405060708"]
; run: @fill(&a+1, -1, 7) with a = [x"0102030405060708"]
define void @fill(ptr %to, i8 %byte, i64 %length) {
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %length, i1 false)
  ret void
}

; run: @measure(&a) == 0 with a = [x"00"]
; run: @measure(&a) == 3 with a = [x"61ff630064"]
define i64 @measure(ptr %text) {
  %length = call i64 @strlen(ptr %text)
  ret i64 %length
}

; run: @order(&a, &b, 2) == 0 with a = [x"010203"], b = [x"0102f0"]
; run: @order(&a, &b, 3) == -1 with a = [x"010203"], b = [x"0102f0"]
; run: @order(&b, &a, 3) == 1 with a = [x"010203"], b = [x"f00203"]
define i8 @order(ptr %left, ptr %right, i64 %length) {
  %difference = call i32 @memcmp(ptr %left, ptr %right, i64 %length)
  %below = icmp slt i32 %difference, 0
  %above = icmp sgt i32 %difference, 0
  %rest = zext i1 %above to i8
  %sign = select i1 %below, i8 -1, i8 %rest
  ret i8 %sign
}

declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
