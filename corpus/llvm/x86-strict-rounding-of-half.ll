; The result of a constrained `lrint` of a `half` is read from `xmm0`, although `lrintf` leaves it in `rax`.
; target: x86-64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(6.0) == 6
define i32 @f(half %x) strictfp {
  %r = call i32 @llvm.experimental.constrained.lrint.i32.f16(half %x, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret i32 %r
}

declare i32 @llvm.experimental.constrained.lrint.i32.f16(half, metadata, metadata)
