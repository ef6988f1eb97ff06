; `scmp` to `i128` gives -1 without its high half.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19
; right-in: 13 14 15 16 22
; run: @f(-201443823, 0) == -1
define i128 @f(i32 %0, i32 %1) {
  %3 = call i128 @llvm.scmp.i128.i32(i32 %0, i32 %1)
  ret i128 %3
}

declare i128 @llvm.scmp.i128.i32(i32, i32)
