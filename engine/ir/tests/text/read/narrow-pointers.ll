target datalayout = "E-p:32:32"

@a = global [4 x i32] zeroinitializer
; prints: @before = global ptr getelementptr (i8, ptr @a, i32 -4), align 4
@before = global ptr getelementptr (i32, ptr @a, i64 4294967295)
; prints: @number = global i32 ptrtoint (ptr getelementptr (i8, ptr @a, i32 8) to i32), align 4
@number = global i32 add (i32 ptrtoint (ptr @a to i32), i32 8)
; prints: @bare = global ptr inttoptr (i32 -1 to ptr), align 4
@bare = global ptr inttoptr (i64 8589934591 to ptr)
; prints: @widened = global i64 4294967295, align 8
@widened = global i64 ptrtoint (ptr inttoptr (i32 -1 to ptr) to i64)
; prints: @relative = constant i32 sub (i32 ptrtoint (ptr @a to i32), i32 ptrtoint (ptr @relative to i32)), align 4
@relative = constant i32 sub (i32 ptrtoint (ptr @a to i32), i32 ptrtoint (ptr @relative to i32))

declare i32 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)

; prints: ; run: @length(&a) with a = [x"01020304", &b, x"00000000000001000000"], b = [zero 1]
; run: @length(&a) with a = [i32 0x01020304, &b, null, i20 1, zero 2], b = [i8 0]
define i32 @length(ptr %p) {
  %n = call i32 @strlen(ptr %p)
  ret i32 %n
}

define i32 @wide_length(ptr %p) {
  %n = call i32 @memcmp(ptr %p, ptr %p, i64 1)
  ret i32 %n
}
