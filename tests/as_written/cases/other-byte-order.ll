; No machine runs code that was written for another byte order, and an optimiser may not change it.
; expect: 3 --target x86-64
; expect: 3 --target aarch64 --compiler llc-22
; expect: 0 | s/nothing//
; expect: 3 | s/^target datalayout = "E/target datalayout = "e/
target datalayout = "E-p:32:32"

define i16 @join(<2 x i8> %v) {
  %r = bitcast <2 x i8> %v to i16
  ret i16 %r
}
