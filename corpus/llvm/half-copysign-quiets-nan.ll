; `copysign` of a `half` goes through `float`, which quiets a signalling NaN.
; target: aarch64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(0x7c01, -2.0) == 0xfc01
define half @f(half %x, half %sign) {
  %r = call half @llvm.copysign.f16(half %x, half %sign)
  ret half %r
}

declare half @llvm.copysign.f16(half, half)
