; `llc` of LLVM 22 for AArch64 returns -1, although a `zext` from i8 has no bit set above the low
; eight. CodeGenPrepare moves the extension to the load, and widens the `undef` with it.
; `-disable-cgp-ext-ld-promotion` avoids it.
; target: aarch64
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(0) == 0
@byte = global i8 86

define i64 @widen() noinline {
  %loaded = load i8, ptr @byte
  %some = or i8 %loaded, undef
  %wide = zext i8 %some to i64
  ret i64 %wide
}

define i64 @f(i64 %x) {
  %wide = call i64 @widen()
  %upper = lshr i64 %wide, 8
  %sum = add i64 %upper, %x
  ret i64 %sum
}
