; The fault of amdgpu-24-bit-remainder.ll, where no hardware can hide it: `llc` of LLVM 22 rounds the
; reciprocal of 3 itself. The quotient is one too large, and the remainder is -1 in 24 bits.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(16352132) == 2
define i64 @f(i24 %x) {
  %dividend = zext i24 %x to i64
  %r = urem i64 %dividend, 3
  ret i64 %r
}
