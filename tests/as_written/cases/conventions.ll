; A wrapper calls the function by its own convention, with its own features.
; expect: 0 --target x86-64 --compiler llc-22 -- -O2
define win64cc i64 @f(i64 %a, i64 %b) {
  %r = sub i64 %a, %b
  ret i64 %r
}

define <8 x i32> @g(<8 x i32> %a, <8 x i32> %b) "target-features"="+avx" {
  %r = sub <8 x i32> %a, %b
  ret <8 x i32> %r
}
