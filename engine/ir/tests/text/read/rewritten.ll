; What the reader turns into something simpler, or drops.
; target: any machine will do
; registers: none to speak of
; RUN: llc < %s
; run: this by hand
source_filename = "a;b.c"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl x"
$group = comdat any

@0 = private unnamed_addr constant float 1.5e+00, section ".x", comdat($group), !type !0
; prints: @"0" = private unnamed_addr constant float 1.500000e+00, section ".x", comdat, align 4
@other = alias i32 (i32), ptr @"größe"
@llvm.used = appending global [1 x ptr] [ptr @through_an_alias], section "llvm.metadata"

; prints: define private i32 @"gr\C3\B6\C3\9Fe"(i32 %x) noinline uwtable(sync) alignstack(8) "frame-pointer"="all" personality ptr null {
define private i32 @"gr\c3\b6ße"(i32 %x) #0 personality ptr null {
  ret i32 %x /* its argument */
; prints: ret i32 %x
}

; target: too-late
define i32 @through_an_alias(i32 %v) {
  %r = call i32 @other(i32 %v)
; prints: %r = call i32 @"gr\C3\B6\C3\9Fe"(i32 %v)
  ret i32 %r
}

define i8 @paths({ { i8 }, [2 x i8] } %a) {
  %b = insertvalue { { i8 }, [2 x i8] } %a, i8 300, 1, 0
; prints: %1 = extractvalue %struct.0 %a, 1
; prints: %2 = insertvalue [2 x i8] %1, i8 44, 0
; prints: %b = insertvalue %struct.0 %a, [2 x i8] %2, 1
  %c = extractvalue { i8, { i8 } } { i8 1, { i8 } undef }, 1, 0
; prints: %3 = extractvalue %struct.1 { i8 1, { i8 } undef }, 1
; prints: %c = extractvalue { i8 } %3, 0
  ret i8 %c
}

declare ptr @memset(ptr returned, i32, i64) nounwind
define ptr @library(ptr %p, i32 %byte) {
  %q = call ptr @memset(ptr %p, i32 %byte, i64 4)
; prints: %q = call ptr @memset(ptr returned %p, i32 %byte, i64 4) nounwind
  ret ptr %q
}

; prints: define i64 @strlen(ptr %0) {
define i64 @strlen(ptr) { ret i64 7 }

attributes #0 = { noinline uwtable(sync) alignstack=8 "frame-pointer"="all" }
!0 = !{i64 0, !"define"}
