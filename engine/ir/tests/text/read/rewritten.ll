; What the reader turns into something simpler, or drops.
; target: any machine will do
; registers: none to speak of
; RUN: llc < %s
; run: this by hand
source_filename = "a;b.c"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl x"
$group = comdat any

@outside = external global i32
; prints: @outside = global i32 0, align 4
@0 = private unnamed_addr constant float 1.5e+00, section ".x", comdat($group), align 16, !dbg !0
; prints: @"0" = internal constant float 0x3FF8000000000000, align 16
@other = weak alias i32 (i32), ptr @"größe"
@llvm.used = appending global [1 x ptr] [ptr @hints], section "llvm.metadata"

; prints: define internal i32 @"gr\C3\B6\C3\9Fe"(i32 %x) noinline {
define private fastcc i32 @"gr\c3\b6ße"(i32 %x) unnamed_addr #0 comdat($group) !dbg !0 {
  #dbg_value(i32 %x, !0, !DIExpression(DW_OP_plus_uconst, 1), !0)
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 1), !dbg !0
  ret i32 %likely /* its argument */
; prints: ret i32 %x
}

; target: too-late
define i32 @hints(ptr noalias nofree %p) memory(argmem: read) { ; unmodelled: !range, external global, memory, noalias, noundef, range
  %v = load i32, ptr @outside, !range !{i32 0, i32 4}, !nontemporal !0
  %r = tail call fastcc range(i32 0, 4) i32 @other(i32 noundef %v) nounwind "key"="value"
; prints: %r = call i32 @"gr\C3\B6\C3\9Fe"(i32 %v)
  ret i32 %r
}

define i8 @paths({ { i8 }, [2 x i8] } %a) {
  %b = insertvalue { { i8 }, [2 x i8] } %a, i8 300, 1, 0
; prints: %1 = extractvalue %struct.0 %a, 1
; prints: %2 = insertvalue [2 x i8] %1, i8 44, 0
; prints: %b = insertvalue %struct.0 %a, [2 x i8] %2, 1
  %c = extractvalue { i8, { i8 } } { i8 1, { i8 } undef }, 1, 0
; prints: %3 = insertvalue %struct.1 zeroinitializer, i8 1, 0
; prints: %4 = insertvalue %struct.1 %3, { i8 } undef, 1
; prints: %5 = extractvalue %struct.1 %4, 1
; prints: %c = extractvalue { i8 } %5, 0
  ret i8 %c
}

declare ptr @memset(ptr, i32, i64)
define ptr @library(ptr %p, i32 %byte) {
  %q = call ptr @memset(ptr %p, i32 %byte, i64 4)
; prints: %1 = trunc i32 %byte to i8
; prints: call void @llvm.memset.p0.i64(ptr %p, i8 %1, i64 4, i1 false)
  %n = call i64 @strlen(ptr %q)
; prints: %n = call i64 @strlen(ptr %p)
  ret ptr %q
; prints: ret ptr %p
}

; prints: define i64 @strlen(ptr %0) {
define i64 @strlen(ptr) { ret i64 7 }

attributes #0 = { noinline nounwind uwtable(sync) alignstack=8 "frame-pointer"="all" }
!0 = distinct !DISubprogram(name: "define", flags: DIFlagA | DIFlagB)
