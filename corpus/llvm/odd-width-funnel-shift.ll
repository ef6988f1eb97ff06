; A funnel shift of an odd width uses junk above its amount.
; target: aarch64
; llc-flags: -O2
; wrong-in: 13 14
; right-in: 15 16 19 22
; run: @f(0, 1) == 1
; run: @f(0, 1) == 1
; run: @f(0, 1) == 1
define i63 @f(i63 %0, i63 %1) {
  %3 = call i63 @llvm.fshl.i63(i63 %1, i63 %0, i63 %0)
  ret i63 %3
}

declare i63 @llvm.fshl.i63(i63, i63, i63)
