; Everything that a user writes on a symbol or an instruction comes back.
; prints itself
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128-i128:128"
target triple = "x86_64-unknown-linux-gnu"

$shared = comdat any
$inline = comdat any

@outside = external dso_local global i32, align 4
@text = private unnamed_addr constant [2 x i8] c"a\00", section ".rodata.text", align 1
@shared = linkonce_odr hidden thread_local(initialexec) externally_initialized global i32 1, comdat, align 4

define linkonce_odr dso_local fastcc noundef range(i32 0, 9) i32 @inline(ptr noundef noalias nonnull captures(none) %p) unnamed_addr noinline optnone "target-cpu"="haswell" section ".text.hot" comdat align 32 !prof !0 {
  %x = load i32, ptr %p, align 4, !range !1, !nontemporal !2
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 1)
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p), "align"(ptr %p, i64 4) ]
  ret i32 %likely
}

define weak i32 @caller(ptr %p) memory(argmem: readwrite) !dbg !3 {
entry:
  #dbg_value(ptr %p, !8, !DIExpression(DW_OP_deref), !9)
  br label %loop
loop:
  %filled = tail call nonnull ptr @memset(ptr align 4 %p, i32 1, i64 4) nobuiltin
  call void @llvm.memcpy.inline.p0.p0.i64(ptr align 4 %p, ptr getelementptr inbounds (i8, ptr @text, i64 1), i64 1, i1 false)
  store { i8, i64 } { i8 1, i64 ptrtoint (ptr @outside to i64) }, ptr %p, align 8
  %r = notail call fastcc noundef i32 @inline(ptr noundef dereferenceable(4) %filled) cold, !dbg !9
  %again = icmp eq i32 %r, 0
  br i1 %again, label %loop, label %done, !llvm.loop !10
done:
  %s = musttail call i32 @caller(ptr %p), !dbg !9
  ret i32 %s
}

declare i32 @llvm.expect.i32(i32, i32)
declare ptr @memset(ptr, i32, i64)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.inline.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)

!llvm.dbg.cu = !{!6}
!llvm.module.flags = !{!12, !13}
!0 = !{!"function_entry_count", i64 5}
!1 = !{i32 0, i32 9}
!2 = !{i32 1}
!3 = distinct !DISubprogram(name: "caller", scope: !4, file: !4, type: !5, spFlags: DISPFlagDefinition, unit: !6)
!4 = !DIFile(filename: "a.c", directory: "")
!5 = !DISubroutineType(types: !7)
!6 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!7 = !{}
!8 = !DILocalVariable(name: "p", scope: !3)
!9 = !DILocation(line: 1, scope: !3)
!10 = distinct !{!10, !11}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{i32 2, !"Debug Info Version", i32 3}
!13 = !{i32 8, !"PIC Level", i32 2}
