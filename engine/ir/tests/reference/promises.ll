; What attributes and metadata promise. Each has a run that keeps the promise and one that breaks it.
@g = global i32 7
@fixed = constant i32 9
@slot = global ptr null

; run: @range(3) == 4
; run: @range(9)
; gives: Poison
; run: @range(4)
; gives: Poison
define range(i32 0, 5) i32 @range(i32 range(i32 -2, 9) %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

; run: @range_and_noundef(250)
; gives: Undefined(Noundef)
; run: @range_and_noundef(2) == 2
define i8 @range_and_noundef(i8 noundef range(i8 0, 4) %x) {
  ret i8 %x
}

; run: @lanes(<1, 9>)
; gives: 0x1 under 0xff;Poison;
define <2 x i8> @lanes(<2 x i8> range(i8 0, 4) %x) {
  ret <2 x i8> %x
}

; run: @on_a_call(3) == 2
; run: @on_a_call(7)
; gives: Poison
define i8 @on_a_call(i8 %x) {
  %r = call range(i8 0, 3) i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

; run: @loaded([i8 5]) == 5
; run: @loaded([i8 3])
; gives: Poison
define i8 @loaded(ptr %p) {
  %r = load i8, ptr %p, !range !0
  ret i8 %r
}

; run: @nonnull(null)
; gives: Poison
; run: @nonnull([zero 1]) == false
define i1 @nonnull(ptr nonnull %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; run: @dereferenceable([zero 8], null) == 1
; run: @dereferenceable([zero 7], null)
; gives: OutOfBounds
; run: @dereferenceable([zero 8], [zero 1])
; gives: OutOfBounds
define i8 @dereferenceable(ptr dereferenceable(8) %p, ptr dereferenceable_or_null(2) %q) {
  ret i8 1
}

; A misaligned pointer is poison, through which nothing can be read.
; run: @misaligned_and_dereferenceable([align 16, zero 16])
; gives: Undefined
define i8 @misaligned_and_dereferenceable(ptr %p) {
  %odd = getelementptr i8, ptr %p, i64 1
  %r = call i8 @aligned_and_dereferenceable(ptr %odd)
  ret i8 %r
}

define i8 @aligned_and_dereferenceable(ptr align 8 dereferenceable(8) %p) {
  ret i8 1
}

; run: @aligned([align 64, zero 4]) == 0
; run: @aligned([zero 4])
; gives: Alignment
define i32 @aligned(ptr %p) {
  %r = load i32, ptr %p, align 64
  ret i32 %r
}

; run: @bundle([zero 1]) == 1
; run: @bundle(null)
; gives: Undefined(Noundef)
define i8 @bundle(ptr %p) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p), "align"(ptr %p, i64 8) ]
  ret i8 1
}

; run: @returned(5, 5) == 5
; run: @returned(5, 6)
; gives: Promise("returned")
define i8 @returned(i8 returned %x, i8 %y) {
  ret i8 %y
}

; run: @returns()
; gives: Promise("noreturn")
define void @returns() noreturn {
  ret void
}

; run: @recurs(false) == 1
; run: @recurs(true)
; gives: Promise("norecurse")
define i8 @recurs(i1 %again) norecurse {
  br i1 %again, label %more, label %done
more:
  call i8 @recurs(i1 false)
  br label %done
done:
  ret i8 1
}

; run: @scale()
; gives: Promise("vscale_range")
define i64 @scale() vscale_range(2, 4) {
  %r = call i64 @llvm.vscale.i64()
  ret i64 %r
}

; run: @noalias(&a, &a+4) == 1 with a = [zero 8]
; run: @noalias(&a, &a) with a = [zero 8]
; gives: Promise("noalias")
define i32 @noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; Bytes that nothing writes may be read in both ways.
; run: @noalias_reads(&a, &a) == true with a = [zero 8]
define i1 @noalias_reads(ptr noalias %p, ptr %q) {
  load i32, ptr %p
  load i32, ptr %q
  %r = icmp eq ptr %p, %q
  ret i1 %r
}

; A pointer stays based on its argument through memory.
; run: @readonly(&a, &a, false) == 1 with a = [zero 4]
; run: @readonly(&a, &a, true) with a = [zero 4]
; gives: Promise("readonly")
define i8 @readonly(ptr readonly %p, ptr %q, i1 %first) {
  %kept = alloca ptr
  %chosen = select i1 %first, ptr %p, ptr %q
  store ptr %chosen, ptr %kept
  %again = load ptr, ptr %kept
  store i8 1, ptr %again
  ret i8 1
}

; run: @writeonly([i8 1, 2], 0) == 3
; run: @writeonly([i8 1, 2], 1)
; gives: Poison
define i8 @writeonly(ptr writeonly %p, i64 %i) {
  store i8 3, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @memory([i32 1], 0) == 1
; run: @memory([i32 1], 1)
; gives: Poison
; run: @memory([i32 1], 2) == 9
; run: @memory([i32 1], 3)
; gives: Promise("memory")
define i32 @memory(ptr %p, i8 %case) memory(argmem: read) {
  %own = alloca i32
  store i32 0, ptr %own
  switch i8 %case, label %argument [ i8 1, label %global  i8 2, label %constant  i8 3, label %write ]
argument:
  %a = load i32, ptr %p
  ret i32 %a
global:
  %b = load i32, ptr @g
  ret i32 %b
constant:
  %c = load i32, ptr @fixed
  ret i32 %c
write:
  store i32 0, ptr %p
  ret i32 0
}

; A global is argument memory where an argument leads to it.
; run: @passes_a_global() == 7
define i32 @passes_a_global() {
  %r = call i32 @memory(ptr @g, i8 0)
  ret i32 %r
}

; run: @initializes([i8 1, 2, 3])
; gives: [4, 0, 3] under [ff, 0, ff]
define void @initializes(ptr initializes((0, 2)) %p) {
  store i8 4, ptr %p
  ret void
}

; run: @dead_on_return([i8 1, 2])
; gives: under [0, ff]
define void @dead_on_return(ptr dead_on_return %p) {
  store i8 4, ptr %p
  ret void
}

; run: @captures([zero 1], false) == 1
; run: @captures([zero 1], true)
; gives: Promise("captures")
define i8 @captures(ptr captures(none) %p, i1 %keeps) {
  %q = select i1 %keeps, ptr %p, ptr null
  store ptr %q, ptr @slot
  ret i8 1
}

; run: @hands_back([zero 1])
; gives: Promise("captures")
define ptr @hands_back(ptr nocapture %p) {
  ret ptr %p
}

define ptr @for_reading(ptr captures(ret: address, read_provenance) %p) {
  ret ptr %p
}

; run: @uses_result([i8 6], false) == 6
; run: @uses_result([i8 6], true)
; gives: Promise("captures")
define i8 @uses_result(ptr %p, i1 %writes) {
  %q = call ptr @for_reading(ptr %p)
  %r = load i8, ptr %q
  %target = select i1 %writes, ptr %q, ptr %p
  store i8 0, ptr %target
  ret i8 %r
}

define i8 @read(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @read_copy(ptr byval(i8) %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @tail([i8 2], false) == 7
; run: @tail([i8 2], true)
; gives: Promise("tail")
define i8 @tail(ptr %p, i1 %own) {
  %a = alloca i8
  store i8 5, ptr %a
  %q = select i1 %own, ptr %a, ptr %p
  %x = tail call i8 @read(ptr %q)
  %y = tail call i8 @read_copy(ptr byval(i8) %a)
  %r = add i8 %x, %y
  ret i8 %r
}

; run: @tail_intrinsic()
; gives: Promise("tail")
define void @tail_intrinsic() {
  %a = alloca i8
  tail call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 1, i1 false)
  ret void
}

; run: @types(&a, &a+4, &a) == 1 with a = [zero 8]
; run: @types(&a, &a, &a) with a = [zero 8]
; gives: Unmodelled(Aliasing)
define i8 @types(ptr %field, ptr %other, ptr %bytes) {
  store i32 1, ptr %field, !tbaa !6
  store i32 2, ptr %other, !tbaa !7
  %r = load i8, ptr %bytes, !tbaa !8
  ret i8 %r
}

; run: @scopes(&a, &a+1) == 1 with a = [zero 2]
; run: @scopes(&a, &a) with a = [zero 2]
; gives: Unmodelled(Aliasing)
define i8 @scopes(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !11
  store i8 2, ptr %q, !noalias !11
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @invariant([i8 1], [i8 1]) == 1
; run: @invariant(&a, &a) with a = [i8 1]
; gives: Unmodelled(Aliasing)
define i8 @invariant(ptr %p, ptr %q) {
  %r = load i8, ptr %p, !invariant.load !{}
  store i8 2, ptr %q
  ret i8 %r
}

; What is unknown costs only the inputs that reach it.
; run: @unknown([i8 1], false) == 0
; run: @unknown([i8 1], true)
; gives: Unmodelled(Annotation)
define i8 @unknown(ptr %p, i1 %reaches) {
  br i1 %reaches, label %there, label %done
there:
  %r = load i8, ptr %p, !never.heard.of !{}
  ret i8 %r
done:
  ret i8 0
}

; run: @unknown_string()
; gives: Unmodelled(Annotation)
define void @unknown_string() "never-heard-of"="1" {
  ret void
}

define i32 @abs(i32 %x) {
  ret i32 %x
}

; run: @library(-3, false) == -3
; run: @library(-3, true)
; gives: Unmodelled(LibraryName)
define i32 @library(i32 %x, i1 %plain) {
  br i1 %plain, label %as_c, label %own
as_c:
  %a = call i32 @abs(i32 %x)
  ret i32 %a
own:
  %b = call i32 @abs(i32 %x) nobuiltin
  ret i32 %b
}

define <8 x i32> @wide(<8 x i32> %x) "target-features"="+avx" {
  ret <8 x i32> %x
}

; run: @narrow(<1>)
; gives: Unmodelled(Processors)
define <8 x i32> @narrow(<8 x i32> %x) {
  %r = call <8 x i32> @wide(<8 x i32> %x)
  ret <8 x i32> %r
}

; run: @dead(false) == 1
; run: @dead(true)
; gives: Poison
define i8 @dead(i1 %uses) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 3, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %x = load i8, ptr %a
  %r = select i1 %uses, i8 %x, i8 1
  ret i8 %r
}

; run: @masked(&a, <false, true>) with a = [zero 16]
; gives: 0x0 under 0xffffffff;0x0 under 0xffffffff;
; run: @masked(&a+4, <false, true>) with a = [zero 16]
; gives: Undefined(Misaligned)
define <2 x i32> @masked(ptr %p, <2 x i1> %mask) {
  %r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %r
}

; A lane that is off is no access.
; run: @masked_gap(&a, &a+1) == 1 with a = [zero 3]
define i8 @masked_gap(ptr noalias %p, ptr %q) {
  call void @llvm.masked.store.v3i8.p0(<3 x i8> splat (i8 1), ptr %p, <3 x i1> <i1 1, i1 0, i1 1>)
  store i8 1, ptr %q
  ret i8 1
}

!0 = !{i8 0, i8 2, i8 5, i8 6}
!2 = !{!"root"}
!3 = !{!"char", !2, i64 0}
!4 = !{!"int", !3, i64 0}
!5 = !{!"pair", !4, i64 0, !4, i64 4}
!6 = !{!5, !4, i64 0}
!7 = !{!5, !4, i64 4}
!8 = !{!3, !3, i64 0}
!9 = distinct !{!9}
!10 = distinct !{!10, !9}
!11 = !{!10}
