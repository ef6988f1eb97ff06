; expect: 3 --compiler llc-22 -- -O2
; expect: 0
; expect: 2 --compiler llc-22 --vector-length 384
; target: sve
; vector-length: 384
; run: @f(7) == 1
define i64 @f(i64 %x) {
  %v = call i64 @llvm.vscale.i64()
  %r = urem i64 %x, %v
  ret i64 %r
}
declare i64 @llvm.vscale.i64()
