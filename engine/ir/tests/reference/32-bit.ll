target datalayout = "e-p:32:32"

; An index is cut to 32 bits, and the offset wraps there.
; run: @index(&a+1, 0x100000001) == 3 with a = [i8 1, 2, 3]
; run: @index(&a+1, 0xffffffff) == 1 with a = [i8 1, 2, 3]
; run: @index(&a+1, -2) with a = [i8 1, 2, 3]
; gives: offset: -1,
define i8 @index(ptr %p, i64 %i) {
  %q = getelementptr i8, ptr %p, i64 %i
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @scaled(&a, 0x40000001) == 2 with a = [i32 1, 2]
define i32 @scaled(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %q
  ret i32 %r
}

; run: @in_bounds(&a+4, -1) with a = [i32 1, 2]
; gives: offset: 0 }
; run: @in_bounds(&a, 0x100000000) with a = [i32 1, 2]
; gives: Poison
; run: @in_bounds(&a, 0x40000000) with a = [i32 1, 2]
; gives: Poison
define ptr @in_bounds(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  ret ptr %q
}

; run: @no_size(&a, 0x100000000) with a = [i32 1]
; gives: Poison
define ptr @no_size(ptr %p, i64 %i) {
  %q = getelementptr inbounds {}, ptr %p, i64 %i
  ret ptr %q
}

; run: @unsigned(0xfffffffe, 1) == 0xffffffff
; run: @unsigned(0xffffffff, 1)
; gives: Poison
; run: @unsigned(&a+1, -1) with a = [i32 1]
; gives: Poison
define ptr @unsigned(ptr %p, i32 %i) {
  %q = getelementptr nuw i8, ptr %p, i32 %i
  ret ptr %q
}

; run: @signed(1, -1) == 0
; run: @signed(0, -1)
; gives: Poison
; run: @signed(0xffffffff, 1)
; gives: Poison
define ptr @signed(ptr %p, i32 %i) {
  %q = getelementptr nusw i8, ptr %p, i32 %i
  ret ptr %q
}

; run: @round_trip(-1) == 0xffffffff
define i64 @round_trip(i64 %x) {
  %p = inttoptr i64 %x to ptr
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

; run: @widen(&a+3) with a = [i32 1]
; gives: 0x3 under 0xffffffff0000000f;
define i64 @widen(ptr %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

; run: @through_memory(&a+1, [zero 8]) with a = [i8 1, 2]
; gives: 0x1 under 0xff;[0, 0, 0, 0, 0, 0, 0, 0] under [0, 0, 0, 0, ff, ff, ff, ff] with [(0, Address
define i8 @through_memory(ptr %p, ptr %slot) {
  %a = ptrtoint ptr %p to i32
  %b = add i32 %a, -1
  store i32 %b, ptr %slot
  %q = load ptr, ptr %slot
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @second([&a, &a+1]) == 2 with a = [i8 1, 2]
; run: @second([null, &a]) == 1 with a = [i8 1, 2]
define i8 @second(ptr %p) {
  %pair = load { ptr, ptr }, ptr %p
  %q = extractvalue { ptr, ptr } %pair, 1
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @below(&a, &a+1) == 1 with a = [i8 1]
; run: @below(null, [i8 1]) == 1
; run: @below(0x80000000, 1) == 0
define i1 @below(ptr %p, ptr %q) {
  %r = icmp ult ptr %p, %q
  ret i1 %r
}

; run: @negative(0x80000000) == 1
define i1 @negative(ptr %p) {
  %r = icmp slt ptr %p, null
  ret i1 %r
}

@text = constant [4 x i8] c"abc\00"
@before = constant ptr getelementptr (i8, ptr @text, i32 -1)
@offsets = constant [1 x i32] [i32 sub (i32 ptrtoint (ptr @text to i32), i32 ptrtoint (ptr @offsets to i32))]

declare i32 @strlen(ptr)

; run: @length() == 2
define i32 @length() {
  %p = load ptr, ptr @before
  %q = getelementptr i8, ptr %p, i32 2
  %r = call i32 @strlen(ptr %q)
  ret i32 %r
}

; run: @relative() == 97
define i8 @relative() {
  %p = call ptr @llvm.load.relative.i32(ptr @offsets, i32 0)
  %r = load i8, ptr %p
  ret i8 %r
}

; The lane that is on lies at the start of the buffer.
; run: @masked([i8 5]) == 5
define i8 @masked(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 -1
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %q, i32 1, <2 x i1> <i1 0, i1 1>, <2 x i8> zeroinitializer)
  %r = extractelement <2 x i8> %v, i32 1
  ret i8 %r
}
