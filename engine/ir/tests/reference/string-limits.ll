; Where a call of one of C's string functions is undefined, open or not modelled.

; run: @append(&a, &a+1, -1) with a = [c"ab\00", zero 8]
; gives: Undefined(Overlap)
; run: @append([c"ab\00"], [c"c\00"], -1)
; gives: OutOfBounds
; run: @append([c"ab\00", zero 8], [c"c"], -1)
; gives: OutOfBounds
; run: @append([c"ab\00", zero 8], [c"c\00"], 3)
; gives: Unmodelled(SizeCheck)
; run: @append([c"ab\00", zero 8], [c"c\00"], poison)
; gives: Undefined(Noundef)
define void @append(ptr %target, ptr %source, i64 %room) {
  call ptr @__strcat_chk(ptr %target, ptr %source, i64 %room)
  ret void
}

; run: @order([c"b\00"], [c"a\00"])
; gives: 0x0 under 0x80000000;
define i32 @order(ptr %a, ptr %b) {
  %r = call i32 @strcmp(ptr %a, ptr %b)
  ret i32 %r
}

; run: @number([c"2147483648\00"])
; gives: Open(Conversion)
; run: @number([c"-2147483648\00"])
; gives: Poison
define i32 @number(ptr %text) {
  %n = call i32 @atoi(ptr %text)
  %r = call i32 @abs(i32 %n)
  ret i32 %r
}

; run: @prints([zero 8], [c"%d\00"], [c"%x\00"])
; gives: Unmodelled(Formats)
define void @prints(ptr %target, ptr %first, ptr %second) {
  call i32 (ptr, ptr, ...) @sprintf(ptr %target, ptr %first, i32 1)
  call i32 (ptr, ptr, ...) @sprintf(ptr %target, ptr %second, i32 1)
  ret void
}

declare ptr @__strcat_chk(ptr, ptr, i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @atoi(ptr)
declare i32 @abs(i32)
declare i32 @sprintf(ptr, ptr, ...)
