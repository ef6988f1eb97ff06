; A `sdiv` of a truncated `<1 x i64>` divides all 64 bits.
; target: riscv64
; llc-flags: -O2 -mattr=+m,+c,+zba,+zbb,+zbs -global-isel -global-isel-abort=0
; wrong-in: 16 19 22
; right-in: 14
; vector-length: 128
; run: @f(<-1485886356668012215>) == <-23>
define <1 x i32> @f(<1 x i64> %0) {
  %2 = trunc <1 x i64> %0 to <1 x i32>
  %3 = sdiv <1 x i32> %2, <i32 -33554432>
  ret <1 x i32> %3
}
