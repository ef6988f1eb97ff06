; vector-length: 256

; run: @zeros(<0, 0, 5, 0>) == 2
; run: @zeros(<0>) == 4
define i32 @zeros(<vscale x 2 x i16> %v) {
  %r = call i32 @llvm.experimental.cttz.elts.i32.nxv2i16(<vscale x 2 x i16> %v, i1 false)
  ret i32 %r
}

; run: @must_find(<false, true>) == 1
; run: @must_find(<false>)
; gives: Poison
define i32 @must_find(<4 x i1> %v) {
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %v, i1 true)
  ret i32 %r
}

; run: @count_does_not_fit(<true>)
; gives: LaneCount
define i2 @count_does_not_fit(<4 x i1> %v) {
  %r = call i2 @llvm.experimental.cttz.elts.i2.v4i1(<4 x i1> %v, i1 false)
  ret i2 %r
}

; run: @last(<1, 2, 3, 4>, <true, false>) == 3
; run: @last(<1, 2, 3, 4>, <false>) == 9
define i8 @last(<4 x i8> %v, <4 x i1> %mask) {
  %r = call i8 @llvm.experimental.vector.extract.last.active.v4i8(<4 x i8> %v, <4 x i1> %mask, i8 9)
  ret i8 %r
}

; run: @match(<1, 2, 3, 4>, <true>) == 0xa
; run: @match(<1, 2, 3, 4>, <true, true, true, false>) == 0x2
define i4 @match(<4 x i8> %v, <4 x i1> %mask) {
  %found = call <4 x i1> @llvm.experimental.vector.match.v4i8.v2i8(<4 x i8> %v, <2 x i8> <i8 4, i8 2>, <4 x i1> %mask)
  %r = bitcast <4 x i1> %found to i4
  ret i4 %r
}

; There are 16 lanes. Of 22 elements a first step may take from 11 to 16, and of 32 it must take 16.
; run: @next_length(0) == 0
; run: @next_length(13) == 13
; run: @next_length(32) == 16
; run: @next_length(22)
; gives: 0x0 under 0xffffffe0;
define i32 @next_length(i64 %count) {
  %r = call i32 @llvm.experimental.get.vector.length.i64(i64 %count, i32 8, i1 true)
  ret i32 %r
}

; The sum does not wrap.
; run: @active_lanes(253, 255) == 0x3
define i4 @active_lanes(i8 %base, i8 %count) {
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i8(i8 %base, i8 %count)
  %r = bitcast <4 x i1> %mask to i4
  ret i4 %r
}

; run: @hazards(&a, &a+8) == {0x3, 0x3} with a = [zero 16]
; run: @hazards(&a+4, &a) == {0xf, 0x1} with a = [zero 16]
; run: @hazards(&a, &a) == {0xf, 0xf} with a = [zero 16]
; run: @hazards([zero 16], [zero 16])
; gives: 0x0 under 0x0;0x0 under 0x0;
define { i4, i4 } @hazards(ptr %first, ptr %second) {
  %war = call <4 x i1> @llvm.loop.dependence.war.mask.v4i1(ptr %first, ptr %second, i64 4)
  %raw = call <4 x i1> @llvm.loop.dependence.raw.mask.v4i1(ptr %first, ptr %second, i64 4)
  %a = bitcast <4 x i1> %war to i4
  %b = bitcast <4 x i1> %raw to i4
  %half = insertvalue { i4, i4 } poison, i4 %a, 0
  %r = insertvalue { i4, i4 } %half, i4 %b, 1
  ret { i4, i4 } %r
}
