; A disabled lane is poison, and divides by nothing.
; run: @divide(<9, 8, 7, 6>, <3, 0, 7, 0>, <true, false, true, true>, 3, 2) == 1
; run: @divide(<9, 8, 7, 6>, <3, 0, 7, 0>, <true, false, true, true>, 3, 1)
; gives: Poison
; run: @divide(<9>, <0>, <true>, 0, 0)
; gives: Poison
; run: @divide(<9, 8, 7, 6>, <3, 0, 7, 0>, <true, false, true, true>, 4, 0)
; gives: Undefined(Division)
; run: @divide(<9>, <3>, <false>, 5, 0)
; gives: Undefined(LaneCount)
define i32 @divide(<vscale x 4 x i32> %a, <vscale x 4 x i32> %b, <vscale x 4 x i1> %mask, i32 %length, i32 %lane) {
  %v = call <vscale x 4 x i32> @llvm.vp.udiv.nxv4i32(<vscale x 4 x i32> %a, <vscale x 4 x i32> %b, <vscale x 4 x i1> %mask, i32 %length)
  %r = extractelement <vscale x 4 x i32> %v, i32 %lane
  ret i32 %r
}

; run: @absolute(<-3, -128>, 0) == 3
; run: @absolute(<-3, -128>, 1)
; gives: Poison
define i8 @absolute(<2 x i8> %a, i32 %lane) {
  %v = call <2 x i8> @llvm.vp.abs.v2i8(<2 x i8> %a, i1 true, <2 x i1> splat (i1 true), i32 2)
  %r = extractelement <2 x i8> %v, i32 %lane
  ret i8 %r
}

; The enabled lanes of `a` that are below 1.5, converted and added to 100.
; run: @sum_of_small(<-2.5, 9.0, 1.0, 1.0>, 3) == 99
; run: @sum_of_small(<1.0>, 0) == 100
define i32 @sum_of_small(<4 x float> %a, i32 %length) {
  %small = call <4 x i1> @llvm.vp.fcmp.v4f32(<4 x float> %a, <4 x float> splat (float 1.5), metadata !"olt", <4 x i1> splat (i1 true), i32 %length)
  %whole = call <4 x i32> @llvm.vp.fptosi.v4i32.v4f32(<4 x float> %a, <4 x i1> %small, i32 %length)
  %r = call i32 @llvm.vp.reduce.add.v4i32(i32 100, <4 x i32> %whole, <4 x i1> %small, i32 %length)
  ret i32 %r
}

; A NaN in a disabled lane breaks no flag.
; run: @float_sum(<1.0, 0x7fc00000>, 1) == 2.5
; run: @float_sum(<1.0, 0x7fc00000>, 2)
; gives: Poison
define float @float_sum(<2 x float> %a, i32 %length) {
  %v = call nnan <2 x float> @llvm.vp.fadd.v2f32(<2 x float> %a, <2 x float> %a, <2 x i1> splat (i1 true), i32 %length)
  %r = call float @llvm.vp.reduce.fadd.v2f32(float 0.5, <2 x float> %v, <2 x i1> splat (i1 true), i32 %length)
  ret float %r
}

define i32 @among_nines(<4 x i8> %v, <4 x i1> %mask, i32 %length) {
  %merged = call <4 x i8> @llvm.vp.merge.v4i8(<4 x i1> %mask, <4 x i8> %v, <4 x i8> splat (i8 9), i32 %length)
  %r = bitcast <4 x i8> %merged to i32
  ret i32 %r
}

; run: @lesser(<1, -5, 3, 4>, 3) == 0x0902fb01
define i32 @lesser(<4 x i8> %a, i32 %length) {
  %less = call <4 x i1> @llvm.vp.icmp.v4i8(<4 x i8> %a, <4 x i8> splat (i8 2), metadata !"slt", <4 x i1> splat (i1 true), i32 %length)
  %v = call <4 x i8> @llvm.vp.select.v4i8(<4 x i1> %less, <4 x i8> %a, <4 x i8> splat (i8 2), i32 %length)
  %r = call i32 @among_nines(<4 x i8> %v, <4 x i1> splat (i1 true), i32 %length)
  ret i32 %r
}

; The mask governs the lanes of the result.
; run: @reverse(<1, 2, 3, 4>, <false, true, true, true>, 3) == 0x09010209
define i32 @reverse(<4 x i8> %a, <4 x i1> %mask, i32 %length) {
  %v = call <4 x i8> @llvm.experimental.vp.reverse.v4i8(<4 x i8> %a, <4 x i1> %mask, i32 %length)
  %r = call i32 @among_nines(<4 x i8> %v, <4 x i1> %mask, i32 %length)
  ret i32 %r
}

; run: @splice(<1, 2, 3, 4>, <5, 6, 7, 8>, 3, 3) == 0x09050302
; run: @splice(<1, 2, 3, 4>, <5, 6, 7, 8>, 1, 3)
; gives: Undefined(LaneCount)
define i32 @splice(<4 x i8> %a, <4 x i8> %b, i32 %first, i32 %second) {
  %v = call <4 x i8> @llvm.experimental.vp.splice.v4i8(<4 x i8> %a, <4 x i8> %b, i32 -2, <4 x i1> splat (i1 true), i32 %first, i32 %second)
  %r = call i32 @among_nines(<4 x i8> %v, <4 x i1> splat (i1 true), i32 %second)
  ret i32 %r
}

; run: @zeros(<0, 1, 1, 0>, <true, false, true, true>, 4) == 2
; run: @zeros(<0, 0, 0, 1>, <true>, 3) == 3
define i32 @zeros(<4 x i8> %a, <4 x i1> %mask, i32 %length) {
  %r = call i32 @llvm.vp.cttz.elts.i32.v4i8(<4 x i8> %a, i1 false, <4 x i1> %mask, i32 %length)
  ret i32 %r
}

; With no `align`, an access claims the alignment of the whole vector.
; run: @copy([i8 1, 2], [i32 -1], 2) == 0xffff0201
; run: @copy([i8 1, 2], [i32 -1], 3)
; gives: OutOfBounds
; run: @copy(&a+1, [i32 -1], 1) with a = [zero 8]
; gives: Misaligned
define i32 @copy(ptr %from, ptr %to, i32 %length) {
  %v = call <4 x i8> @llvm.vp.load.v4i8.p0(ptr %from, <4 x i1> splat (i1 true), i32 %length)
  call void @llvm.vp.store.v4i8.p0(<4 x i8> %v, ptr align 1 %to, <4 x i1> splat (i1 true), i32 %length)
  %r = load i32, ptr %to
  ret i32 %r
}

; run: @strided(&a+4, -2, [i32 -1], 1) == 0xff010305 with a = [i8 1, 2, 3, 4, 5]
; run: @strided(&a, 2, [i32 -1], 0) == 0xffffff05 with a = [i8 1, 2, 3, 4, 5]
define i32 @strided(ptr %from, i8 %down, ptr %to, i64 %up) {
  %v = call <4 x i8> @llvm.experimental.vp.strided.load.v4i8.p0.i8(ptr %from, i8 %down, <4 x i1> splat (i1 true), i32 3)
  call void @llvm.experimental.vp.strided.store.v4i8.p0.i64(<4 x i8> %v, ptr %to, i64 %up, <4 x i1> splat (i1 true), i32 3)
  %r = load i32, ptr %to
  ret i32 %r
}

; run: @exchange([i16 1, 2]) == 0x00010002
define i32 @exchange(ptr %p) {
  %from = getelementptr i16, ptr %p, <3 x i32> <i32 1, i32 0, i32 99>
  %to = getelementptr i16, ptr %p, <3 x i32> <i32 0, i32 1, i32 99>
  %v = call <3 x i16> @llvm.vp.gather.v3i16.v3p0(<3 x ptr> align 2 %from, <3 x i1> splat (i1 true), i32 2)
  call void @llvm.vp.scatter.v3i16.v3p0(<3 x i16> %v, <3 x ptr> %to, <3 x i1> splat (i1 true), i32 2)
  %r = load i32, ptr %p
  ret i32 %r
}
