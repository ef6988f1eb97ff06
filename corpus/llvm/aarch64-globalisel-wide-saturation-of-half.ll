; A `half` infinity saturates at 64 bits where the result has 128.
; target: aarch64
; llc-flags: -O0
; wrong-in: 22
; right-in: 14 16 19
; run: @f(inf) == -1
define i128 @f(half %x) {
  %r = call i128 @llvm.fptoui.sat.i128.f16(half %x)
  ret i128 %r
}

declare i128 @llvm.fptoui.sat.i128.f16(half)
