; A rotation of an odd width is wrong.
; target: aarch64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 13 14 15
; right-in: 16 19 22
; run: @f(1, -2) == 16777216
define i26 @f(i26 %0, i26 %1) {
  %3 = call i26 @llvm.fshr.i26(i26 %0, i26 %0, i26 %1)
  ret i26 %3
}

declare i26 @llvm.fshr.i26(i26, i26, i26)
