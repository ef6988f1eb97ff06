; expect: 1 --compiler llc-22 -- -O2
; target: aarch64
; run: @f(-1) == -1
define i64 @f(i32 signext %0) noinline optnone {
  %2 = sext i32 %0 to i64
  ret i64 %2
}
