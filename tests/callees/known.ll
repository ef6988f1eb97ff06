target triple = "x86_64-pc-windows-msvc"

@vowels = private constant [6 x i8] c"aeiou\00"

declare ptr @"??2@YAPEAX_K@Z"(i64)
declare void @"??3@YAXPEAX@Z"(ptr)
declare i16 @blend(i16) speculatable
declare ptr @reserve(i64 allocalign)
declare ptr @memchr(ptr nocapture, i32, i64)
declare ptr @strchr(ptr, i32)

define void @unused_object() {
  %object = call ptr @"??2@YAPEAX_K@Z"(i64 24)
  call void @"??3@YAXPEAX@Z"(ptr %object)
  ret void
}

define i16 @speculated(i16 %x) {
  %blended = call i16 @blend(i16 %x)
  %is_five = icmp eq i16 %x, 5
  %r = select i1 %is_five, i16 %blended, i16 1
  ret i16 %r
}

define ptr @aligned() {
  %room = call ptr @reserve(i64 256)
  ret ptr %room
}

define i1 @has_zero(ptr %bytes) {
  %found = call ptr @memchr(ptr %bytes, i32 0, i64 12)
  %r = icmp ne ptr %found, null
  ret i1 %r
}

; Its `strchr` becomes a `memchr`, which does keep its pointer.
define ptr @vowel(i32 %letter) {
  %found = call ptr @strchr(ptr @vowels, i32 %letter)
  ret ptr %found
}

define i8 @plain(i8 %x) {
  ret i8 %x
}
