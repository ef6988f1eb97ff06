; run: @deinterleave([i8 1, 2, 3, 4]) == {<1, 3>, <2, 4>}
; run: @deinterleave([i8 1, 2, 3])
; gives: OutOfBounds
define { <2 x i8>, <2 x i8> } @deinterleave(ptr %p) {
  %r = call { <2 x i8>, <2 x i8> } @llvm.aarch64.neon.ld2.v2i8.p0(ptr %p)
  ret { <2 x i8>, <2 x i8> } %r
}

; run: @consecutive([i8 1, 2, 3, 4]) == {<1, 2>, <3, 4>}
define { <2 x i8>, <2 x i8> } @consecutive(ptr %p) {
  %r = call { <2 x i8>, <2 x i8> } @llvm.aarch64.neon.ld1x2.v2i8.p0(ptr %p)
  ret { <2 x i8>, <2 x i8> } %r
}

; run: @replicate([i8 1, 2]) == {<1, 1>, <2, 2>}
define { <2 x i8>, <2 x i8> } @replicate(ptr %p) {
  %r = call { <2 x i8>, <2 x i8> } @llvm.aarch64.neon.ld2r.v2i8.p0(ptr %p)
  ret { <2 x i8>, <2 x i8> } %r
}

; run: @store_lane([i16 0], <1, 2>, <3, 4>) == 0x0402
define i16 @store_lane(ptr %p, <2 x i8> %a, <2 x i8> %b) {
  call void @llvm.aarch64.neon.st2lane.v2i8.p0(<2 x i8> %a, <2 x i8> %b, i64 1, ptr %p)
  call void @llvm.aarch64.dmb(i32 11)
  %r = load i16, ptr %p
  ret i16 %r
}

; Only the sign of a mask's lane counts, and an inactive lane may lie outside the buffer.
; run: @masked([i64 7], <-1, 1>) == <7, 0>
; run: @masked([i64 7], <-1, poison>)
; gives: Open(Address)
define <2 x i64> @masked(ptr %p, <2 x i64> %mask) {
  %r = call <2 x i64> @llvm.x86.avx2.maskload.q(ptr %p, <2 x i64> %mask)
  ret <2 x i64> %r
}

; run: @expand([i32 5, 6], 10) == <9, 5, 9, 6>
define <4 x i32> @expand(ptr %p, i8 %mask) {
  %r = call <4 x i32> @llvm.x86.avx512.mask.expand.load.d.128(ptr %p, <4 x i32> splat (i32 9), i8 %mask)
  ret <4 x i32> %r
}

; The lanes that have no offset become zero.
; run: @gather(&a+8, <-2, 1>) == <1, 4, 0, 0> with a = [i32 1, 2, 3, 4]
define <4 x i32> @gather(ptr %p, <2 x i64> %at) {
  %r = call <4 x i32> @llvm.x86.avx2.gather.q.d(<4 x i32> splat (i32 9), ptr %p, <2 x i64> %at, <4 x i32> splat (i32 -1), i8 4)
  ret <4 x i32> %r
}

; run: @hinted(&a+4) with a = [zero 32]
; gives: Misaligned
define <2 x i32> @hinted(ptr %p) {
  %r = call <2 x i32> @llvm.arm.neon.vld1.v2i32.p0(ptr %p, i32 8)
  ret <2 x i32> %r
}
