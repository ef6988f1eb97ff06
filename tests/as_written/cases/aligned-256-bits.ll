; expect: 0 --compiler llc-22 --target x86-64
; expect: 0 --compiler llc-22 --target x86-64 -- -mattr=+avx2
define void @f(ptr %p, ptr %q) {
  %x = load <8 x i32>, ptr %p
  %y = add <8 x i32> %x, %x
  store <8 x i32> %y, ptr %q
  ret void
}
