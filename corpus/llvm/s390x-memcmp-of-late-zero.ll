; A `memcmp` whose length turns out to be 0 reads stale flags.
; target: s390x
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
@g0 = global [8 x i8] zeroinitializer, align 16

; run: @f(0) == 0
; run: @f(0) == 0
; run: @f(0) == 0
define i32 @f(i64 %0) {
  %2 = and i64 %0, 280376290377728
  %3 = trunc i64 %2 to i32
  %4 = and i32 %3, 1
  %5 = zext i32 %4 to i64
  %6 = call i32 @memcmp(ptr @g0, ptr @g0, i64 %5)
  ret i32 %6
}

declare i32 @memcmp(ptr, ptr, i64)
