; vector-length: 256

; run: @product(<2, 3>) == 36
define i32 @product(<vscale x 2 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.mul.nxv2i32(<vscale x 2 x i32> %v)
  ret i32 %r
}

; run: @sum_carries(<0xffffffffffffffff, 1>) == 0x10000000000000000
define i128 @sum_carries(<2 x i128> %v) {
  %r = call i128 @llvm.vector.reduce.add.v2i128(<2 x i128> %v)
  ret i128 %r
}

; run: @least_wide(<5, -2>) == -1
define i8 @least_wide(<2 x i8> %v) {
  %wide = sext <2 x i8> %v to <2 x i256>
  %least = call i256 @llvm.vector.reduce.smin.v2i256(<2 x i256> %wide)
  %high = lshr i256 %least, 248
  %r = trunc i256 %high to i8
  ret i8 %r
}

; Only in order do the ones round away. The bits are those of 2^24 and of 2^24 + 2.
; run: @ordered(16777216.0, <1.0, 1.0>) == 0x4b800000
; run: @ordered(1.0, <1.0, 16777216.0>) == 0x4b800001
define float @ordered(float %start, <2 x float> %v) {
  %r = call float @llvm.vector.reduce.fadd.v2f32(float %start, <2 x float> %v)
  ret float %r
}

; run: @unordered(<1.0, 2.0>)
; gives: 0x0 under 0x0;
define float @unordered(<2 x float> %v) {
  %r = call reassoc float @llvm.vector.reduce.fmul.v2f32(float 1.0, <2 x float> %v)
  ret float %r
}

; A quiet NaN is passed over. After a signalling one, the result depends on the order.
; run: @greatest(<1.0, 0x7fc00000, 3.0>) == 3.0
; run: @greatest(<0.0, -0.0, -1.0>)
; gives: 0x0 under 0x7fffffff;
; run: @greatest(<3.0, 0x7fa00000, 1.0>)
; gives: 0x0 under 0x0;
define float @greatest(<3 x float> %v) {
  %r = call float @llvm.vector.reduce.fmax.v3f32(<3 x float> %v)
  ret float %r
}

; run: @minimum(<0.0, -0.0>) == 0x80000000
; run: @minimum(<1.0, 0x7fc00000>)
; gives: 0x7fc00000 under 0x7fc00000;
define float @minimum(<vscale x 2 x float> %v) {
  %r = call float @llvm.vector.reduce.fminimum.nxv2f32(<vscale x 2 x float> %v)
  ret float %r
}

; run: @greatest_number(<1.0, 2.0>) == 2.0
; run: @greatest_number(<1.0, 0x7fc00000>)
; gives: 0x0 under 0x0;
define float @greatest_number(<2 x float> %v) {
  %r = call nnan float @llvm.vector.reduce.fmax.v2f32(<2 x float> %v)
  ret float %r
}

; The total of partial sums is known through a loop and through an addition of two.
; run: @total(<1, 2, 3, 4>, 3) == 43
define i32 @total(<4 x i32> %terms, i32 %trips) {
entry:
  br label %loop
loop:
  %sums = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ %more, %loop ]
  %left = phi i32 [ %trips, %entry ], [ %fewer, %loop ]
  %more = call <2 x i32> @llvm.experimental.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> %sums, <4 x i32> %terms)
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %other = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> zeroinitializer, <4 x i32> %terms)
  %both = add <2 x i32> %more, %other
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %both)
  ret i32 %r
}

; It is not known of one lane twice, of lanes from two reductions, or of changed lanes.
; run: @no_total(<1, 2, 3, 4>)
; gives: 0x0 under 0x0;0x0 under 0x0;0x0 under 0x0;
define [3 x i32] @no_total(<4 x i32> %terms) {
  %a = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> zeroinitializer, <4 x i32> %terms)
  %b = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> zeroinitializer, <4 x i32> %terms)
  %twice = shufflevector <2 x i32> %a, <2 x i32> poison, <2 x i32> zeroinitializer
  %mixed = shufflevector <2 x i32> %a, <2 x i32> %b, <2 x i32> <i32 0, i32 3>
  %changed = xor <2 x i32> %a, splat (i32 1)
  %x = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %twice)
  %y = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %mixed)
  %z = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %changed)
  %r0 = insertvalue [3 x i32] poison, i32 %x, 0
  %r1 = insertvalue [3 x i32] %r0, i32 %y, 1
  %r2 = insertvalue [3 x i32] %r1, i32 %z, 2
  ret [3 x i32] %r2
}
