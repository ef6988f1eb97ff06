; `vpternlog` gets the wrong table when its three operands are rotated, to fold a load under a mask.
; target: x86-64
; llc-flags: -O2 -mattr=+avx512f -disable-peephole
; wrong-in: 14 16 19 22
; right-in:
; run: @f(&a, <0>, <-1>, -1) == <-1> with a = [x"ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"]
define <16 x i32> @f(ptr %p, <16 x i32> %b, <16 x i32> %c, i16 %bits) {
  %a = load <16 x i32>, ptr %p, align 1
  %t = call <16 x i32> @llvm.x86.avx512.pternlog.d.512(<16 x i32> %a, <16 x i32> %b, <16 x i32> %c, i32 32)
  %mask = bitcast i16 %bits to <16 x i1>
  %r = select <16 x i1> %mask, <16 x i32> %t, <16 x i32> %b
  ret <16 x i32> %r
}
