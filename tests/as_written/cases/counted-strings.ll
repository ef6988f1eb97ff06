; Unicorn would die of this length.
; expect: 0 --compiler llc-22 --target x86-64 -- -O2 -mattr=+sse4.2

; run: @first_match(<1>, -2147483648, <1>, 3)
define i32 @first_match(<16 x i8> %set, i32 %count, <16 x i8> %text, i32 %length) {
  %r = call i32 @llvm.x86.sse42.pcmpestri128(<16 x i8> %set, i32 %count, <16 x i8> %text, i32 %length, i8 0)
  ret i32 %r
}
