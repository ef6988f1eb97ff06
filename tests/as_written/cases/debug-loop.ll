; A loop's properties name debug information that an older release cannot read.
; expect: 0 --compiler llc-16
; expect: 0 --compiler llc-22
target triple = "x86_64-unknown-linux-gnu"

define i8 @f(i8 %n) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !5
done:
  ret i8 %next
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!4 = !DISubroutineType(types: !{})
!5 = distinct !{!5, !6, !7}
!6 = !DILocation(line: 1, scope: !3)
!7 = !{!"llvm.loop.mustprogress"}
