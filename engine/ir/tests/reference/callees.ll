declare void @use()
declare void @take(ptr)
declare void @lend(ptr captures(none))
declare void @fill(ptr writeonly)
declare i8 @next()
declare range(i8 10, 12) i8 @bounded()
declare i8 @pure(i8) memory(none)
declare nonnull ptr @find()
declare ptr @malloc(i64)
declare void @free(ptr)

; run: @in_turn() == 0
; run: @in_turn() == 2 returning [i64 7, 5]
; run: @in_turn() == 0 returning [i64 7]
define i8 @in_turn() {
  %a = call i8 @next()
  %b = call i8 @next()
  %r = sub i8 %a, %b
  ret i8 %r
}

; run: @in_range() == 11 writing [] returning [i8 11]
; run: @in_range() == 11 returning [i64 201]
define i8 @in_range() {
  %r = call i8 @bounded()
  ret i8 %r
}

; run: @same_question(1, 1) == 0 returning [i64 7, 5]
; run: @same_question(1, 2) == 2 returning [i64 7, 5]
; run: @same_question(1, poison) == 0 returning [i64 7, 5]
define i8 @same_question(i8 %x, i8 %y) {
  %a = call i8 @pure(i8 %x)
  %b = call i8 @pure(i8 %y)
  %r = sub i8 %a, %b
  ret i8 %r
}

; run: @never_null() == 0
; run: @never_null() == 4 returning [[i8 4]]
; run: @never_null() returning [i64 0]
; gives: WildPointer { loaded_from: Some
define i8 @never_null() {
  %p = call ptr @find()
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @escapes()
; gives: ordered call sees Local(1) [1];ordered call sees Local(1) [2];
define void @escapes() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @take(ptr %slot)
  store i8 2, ptr %slot
  call void @use()
  ret void
}

; run: @only_lends()
; gives: ordered call sees Local(1) [1];ordered call sees ;
define void @only_lends() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @lend(ptr %slot)
  store i8 2, ptr %slot
  call void @use()
  ret void
}

; run: @hidden([i8 1], [i8 2])
; gives: ordered call sees Buffer(buffer1) [2];
define void @hidden(ptr noalias %own, ptr %shared) {
  call void @use()
  ret void
}

; run: @overwritten() == 9 writing [i64 9]
define i8 @overwritten() {
  %slot = alloca i8
  call void @fill(ptr %slot)
  %r = load i8, ptr %slot
  ret i8 %r
}

; run: @kept([i8 3]) == 3 writing [i64 -1]
define i8 @kept(ptr noalias readonly %p) {
  call void @take(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @not_pure()
; gives: Promise("memory")
define void @not_pure() memory(argmem: readwrite) {
  call void @use()
  ret void
}

; run: @stops()
; gives: last call sees ;
define void @stops() {
  call void @use()
  unreachable
}

; run: @must_not_stop()
; gives: Promise("willreturn")
define void @must_not_stop() willreturn {
  call void @use()
  unreachable
}

; run: @calls([function]) == 6 returning [i64 6]
; run: @calls([i8 0])
; gives: CallOfData
; run: @calls(null)
; gives: WildPointer
define i8 @calls(ptr %callback) {
  %r = call i8 %callback()
  ret i8 %r
}

; run: @disagrees()
; gives: Signature
define void @disagrees() {
  call fastcc void @use()
  ret void
}

; run: @frees_twice()
; gives: Free
define void @frees_twice() {
  %p = call ptr @malloc(i64 1)
  call void @free(ptr %p)
  call void @free(ptr %p)
  ret void
}

; run: @uses_after_free([i8 1])
; gives: Dead
define i8 @uses_after_free(ptr %p) {
  call void @free(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @leaves_an_object()
; gives: Address(Address { object: Local(1), offset: 0 });[5, 0] under [ff, 0]
define noalias ptr @leaves_an_object() {
  %p = call ptr @malloc(i64 2)
  store i8 5, ptr %p
  tail call void @lend(ptr null)
  ret ptr %p
}

; run: @ambiguous() returning [i64 7, 5]
; gives: AmbiguousCall
define void @ambiguous() {
  call i8 @pure(i8 1)
  call i8 @pure(i8 2)
  call i8 @pure(i8 undef)
  ret void
}

declare i8 @peek(ptr) memory(argmem: read)

; run: @other_contents([i8 1], 1) == 0 returning [i64 7, 5]
; run: @other_contents([i8 1], 2) == 2 returning [i64 7, 5]
define i8 @other_contents(ptr %p, i8 %x) {
  %a = call i8 @peek(ptr %p)
  store i8 %x, ptr %p
  %b = call i8 @peek(ptr %p)
  %r = sub i8 %a, %b
  ret i8 %r
}

declare i8 @emit() memory(write)

; run: @only_writes() == 0 returning [i64 7, 5]
define i8 @only_writes() {
  %a = call i8 @emit()
  %b = call i8 @emit()
  %r = sub i8 %a, %b
  ret i8 %r
}

; run: @escapes_through_memory() == 9 writing [i64 9]
define i8 @escapes_through_memory() {
  %inner = alloca i8
  %outer = alloca ptr
  store i8 1, ptr %inner
  store ptr %inner, ptr %outer
  call void @lend(ptr %outer)
  %r = load i8, ptr %inner
  ret i8 %r
}

declare ptr @sizeless() allockind("alloc")

; run: @unknown_size()
; gives: Allocator
define void @unknown_size() {
  call ptr @sizeless()
  ret void
}
