; `llc` of LLVM 22, for gfx1030, turns this select into `v_ffbh_u32` on the zero-extended value,
; and so also counts the 18 bits above an i14.
; target: wave32
; llc-flags: -O2
; wrong-in: 13 14 15 16 19 22
; right-in:
; run: @f(0) == -1
; run: @f(1) == 13
define i64 @f(i14 %x) {
  %is_zero = icmp eq i14 %x, 0
  %count = call i14 @llvm.ctlz.i14(i14 %x, i1 false)
  %chosen = select i1 %is_zero, i14 -1, i14 %count
  %r = sext i14 %chosen to i64
  ret i64 %r
}

declare i14 @llvm.ctlz.i14(i14, i1)
