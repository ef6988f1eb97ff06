; expect: 0 --compiler llc-22
target triple = "aarch64-unknown-linux-gnu"
define void @cp(ptr %p, ptr %q) "target-features"="+sve" {
  %v = load <vscale x 4 x i32>, ptr %q
  store <vscale x 4 x i32> %v, ptr %p
  ret void
}
