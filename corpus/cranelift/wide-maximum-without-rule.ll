; Cranelift's optimiser makes a maximum of `i128`, for which its x86-64 back end has no rule.
; target: x86-64
; run: @f(1, 2) == 2
define i128 @f(i128 %x, i128 %y) {
  %larger = call i128 @llvm.umax.i128(i128 %x, i128 %y)
  ret i128 %larger
}

declare i128 @llvm.umax.i128(i128, i128)
