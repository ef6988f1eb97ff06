; `bitreverse` of an odd width swaps bytes that do not line up.
; target: riscv64
; llc-flags: -O2 -mattr=+m,+c,+zba,+zbb,+zbs -global-isel -global-isel-abort=0
; wrong-in: 19 22
; right-in: 14 16
; vector-length: 128
; run: @f(0) == 0
; run: @f(0) == 0
define i33 @f(i33 %0) {
  %2 = call i33 @llvm.bitreverse.i33(i33 %0)
  ret i33 %2
}

declare i33 @llvm.bitreverse.i33(i33)
