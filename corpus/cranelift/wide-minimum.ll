; Cranelift's optimiser makes a minimum of `i128`, which its AArch64 back end panics on.
; target: aarch64
; run: @f(0, 0) == 0
define i128 @f(i128 %0, i128 %1) {
  %3 = call i128 @llvm.umin.i128(i128 %0, i128 %1)
  ret i128 %3
}

declare i128 @llvm.umin.i128(i128, i128)
