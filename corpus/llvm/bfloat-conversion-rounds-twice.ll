; An integer is converted to `bfloat` by way of `float`.
; target: x86-64
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in:
; run: @f(0xf37fffff)
define bfloat @f(i32 %x) {
  %r = uitofp i32 %x to bfloat
  ret bfloat %r
}
