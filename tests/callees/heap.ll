; `iptr` stands for the type of an address.

declare noalias ptr @malloc(iptr)
declare ptr @calloc(iptr, iptr)
declare ptr @realloc(ptr, iptr)
declare void @free(ptr)
declare noalias ptr @reserve(iptr, iptr allocalign) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="own"
declare void @release(ptr allocptr) allockind("free") "alloc-family"="own"

define ptr @list(i32 %x) {
  %tail = call ptr @calloc(iptr 2, iptr 8)
  %head = call ptr @malloc(iptr 16)
  store ptr %tail, ptr %head
  store i32 %x, ptr %tail
  ret ptr %head
}

define i32 @grows(i32 %x) {
  %small = call ptr @malloc(iptr 4)
  store i32 %x, ptr %small
  %large = call ptr @realloc(ptr %small, iptr 400)
  %r = load i32, ptr %large
  call void @free(ptr %large)
  ret i32 %r
}

define i32 @consumes(ptr %p) {
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}

define i32 @by_attributes(i32 %x) {
  %p = call ptr @reserve(iptr 64, iptr 64)
  store i32 %x, ptr %p, align 64
  %r = load i32, ptr %p
  call void @release(ptr %p)
  ret i32 %r
}
