; sees: target triple = "x86_64-pc-linux-musl"
; sees: target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
; sees: = external dso_local global i32
; sees: = private unnamed_addr constant
; sees: define linkonce_odr hidden fastcc
; sees: ptr noalias readonly captures(none) %p
; sees: noinline optsize "target-cpu"="x86-64-v2" section ".text.warm"
; sees: !range
; sees: !prof
; sees: !dbg
; sees: #dbg_value(i32 %x
; sees: @llvm.expect.i32
; sees: tail call fastcc
; sees: call i32 @memcmp(ptr nonnull
; sees: PIC Level
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-musl"

@outside = external dso_local global i32
@text = private unnamed_addr constant [2 x i8] c"ab"

define i32 @caller(ptr %p, i32 %x) !dbg !4 {
  #dbg_value(i32 %x, !8, !DIExpression(), !9)
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 1)
  %is = icmp eq i32 %likely, 1
  br i1 %is, label %yes, label %no, !prof !1
yes:
  %order = call i32 @memcmp(ptr nonnull %p, ptr @text, i64 2)
  %same = icmp eq i32 %order, 0
  %wide = zext i1 %same to i32
  store i32 %wide, ptr @outside
  ret i32 %wide
no:
  %r = tail call fastcc i32 @callee(ptr %p), !dbg !9
  ret i32 %r
}

define linkonce_odr hidden fastcc i32 @callee(ptr noalias readonly captures(none) %p) #0 section ".text.warm" {
  %v = load i32, ptr %p, !range !0
  ret i32 %v
}

declare i32 @memcmp(ptr, ptr, i64)

attributes #0 = { noinline optsize "target-cpu"="x86-64-v2" }

!llvm.module.flags = !{!2, !3}
!llvm.dbg.cu = !{!7}
!0 = !{i32 0, i32 1000}
!1 = !{!"branch_weights", i32 9, i32 1}
!2 = !{i32 8, !"PIC Level", i32 2}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "caller", file: !5, type: !6, spFlags: DISPFlagDefinition, unit: !7)
!5 = !DIFile(filename: "a.c", directory: "")
!6 = !DISubroutineType(types: !{})
!7 = distinct !DICompileUnit(language: DW_LANG_C11, file: !5, emissionKind: FullDebug)
!8 = !DILocalVariable(name: "x", scope: !4)
!9 = !DILocation(line: 1, scope: !4)
