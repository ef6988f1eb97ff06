; `llc` of LLVM 22, for gfx1030, computes only the low bits of the remainder correctly, as a 24-bit
; multiplication would allow, and then gives all 32 to `v_mad_u64_u32`. The result is 2^32 too large.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(-1, 0) == 4
define i64 @f(i16 %x, i64 %base) {
  %wide = sext i16 %x to i64
  %remainder = urem i64 %wide, 13
  %double = mul nuw i64 %remainder, 2
  %r = add i64 %base, %double
  ret i64 %r
}
