@table = constant [2 x i16] [i16 1, i16 2]
@counter = global i32 7
@flag = global { i1, i20 } zeroinitializer

; Each run starts from the initialiser.
; run: @count() == 8
; run: @count() == 8
define i32 @count() {
  %old = load i32, ptr @counter
  %new = add i32 %old, 1
  store i32 %new, ptr @counter
  ret i32 %new
}

; run: @scribble()
; gives: Undefined(ReadOnly)
define void @scribble() {
  store i16 0, ptr @table
  ret void
}

; run: @field(5)
; gives: 0x5 under 0x7;
define i32 @field(i32 %v) {
  %p = alloca i32
  %old = load i32, ptr %p
  %kept = and i32 %old, -8
  %new = or disjoint i32 %kept, %v
  store i32 %new, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @foreign_bool([i8 1])
; gives: 0x0 under 0x0;
define i8 @foreign_bool(ptr %p) {
  %b = load i1, ptr %p
  %f = freeze i1 %b
  %r = zext i1 %f to i8
  ret i8 %r
}

; run: @own_bool() == 0
define i1 @own_bool() {
  %b = load i1, ptr @flag
  ret i1 %b
}

; run: @padding([i64 -1])
; gives: under [ff, 0, 0, 0, ff, ff, f, 0]
define void @padding(ptr %p) {
  %a = insertvalue { i8, i20 } zeroinitializer, i8 3, 0
  store { i8, i20 } %a, ptr %p
  ret void
}

; run: @element([i32 1, 2], 4) == 2
; run: @element([i32 1, 2], 2)
; gives: Undefined(Misaligned)
; run: @element([i32 1, 2], 40)
; gives: OutOfBounds { buffer: Some(buffer0), offset: 40, size: 4 }
define i32 @element(ptr %p, i8 %i) {
  %q = getelementptr inbounds i8, ptr %p, i8 %i
  %r = load i32, ptr %q, align 4
  ret i32 %r
}

; run: @chase([i64 0, 0])
; gives: WildPointer { loaded_from: Some((buffer0, 8)) }
define i8 @chase(ptr %p) {
  %slot = alloca ptr
  %next = getelementptr ptr, ptr %p, i64 1
  %q = load ptr, ptr %next
  store ptr %q, ptr %slot
  %again = load ptr, ptr %slot
  %inner = getelementptr inbounds i8, ptr %again, i64 3
  %r = load i8, ptr %inner
  ret i8 %r
}

; run: @lifetime(1) == 1
; run: @lifetime(0)
; gives: Undefined(Dead)
define i8 @lifetime(i1 %c) {
  %p = alloca i8
  br i1 %c, label %start, label %use
start:
  call void @llvm.lifetime.start.p0(ptr %p)
  br label %use
use:
  store i8 1, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}

define ptr @clobber(ptr byval(i8) %p) {
  store i8 9, ptr %p
  ret ptr %p
}

; run: @by_value([i8 4], 0) == 4
; run: @by_value([i8 4], 1)
; gives: Open(Dead)
define i8 @by_value(ptr %p, i1 %c) {
  %copy = call ptr @clobber(ptr byval(i8) %p)
  %q = select i1 %c, ptr %copy, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @copy(&a, &a+2) with a = [i8 1, 2, 3, 4]
; gives: [3, 4, 3, 4] under
; run: @copy(&a, &a) with a = [i8 1, 2, 3, 4]
; gives: [1, 2, 3, 4] under
; run: @copy(&a, &a+1) with a = [i8 1, 2, 3, 4]
; gives: Undefined(Overlap)
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}

; run: @order([i8 1], [i8 9])
; gives: 0x80000000 under 0x80000000;0x0 under 0x1;
; run: @order([i8 9], [i8 1])
; gives: 0x0 under 0x80000000;0x1 under 0x1;
define { i32, i1 } @order(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 1)
  %greater = icmp sgt i32 %r, 0
  %first = insertvalue { i32, i1 } poison, i32 %r, 0
  %both = insertvalue { i32, i1 } %first, i1 %greater, 1
  ret { i32, i1 } %both
}

; run: @huge()
; gives: Limit(Memory)
define void @huge() {
  %p = alloca [4000000 x i64]
  ret void
}

declare i32 @memcmp(ptr, ptr, i64)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; The highest limb comes last, and has the padding.
; run: @wide_bytes([zero 17], 0x1aa0000000000000000000000000000bb)
; gives: [bb, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, aa, 1] under [ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, ff, 3]
define void @wide_bytes(ptr %p, i130 %x) {
  store i130 %x, ptr %p
  ret void
}
