; Both members of a struct of wide integers are passed at the start of one stack slot.
; target: riscv64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f(1, 2) == 2
define i64 @last({ i256, i256 } %x) noinline {
  %m = extractvalue { i256, i256 } %x, 1
  %r = trunc i256 %m to i64
  ret i64 %r
}

define i64 @f(i64 %a, i64 %b) {
  %wa = zext i64 %a to i256
  %wb = zext i64 %b to i256
  %s = insertvalue { i256, i256 } poison, i256 %wa, 0
  %t = insertvalue { i256, i256 } %s, i256 %wb, 1
  %r = call i64 @last({ i256, i256 } %t)
  ret i64 %r
}
