; `extract.last.active` of 16 lanes takes the wrong one.
; target: x86-64
; llc-flags: -O2
; wrong-in: 22
; right-in:
; run: @f(<0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1>, -1) == 1
define i32 @f(<16 x i32> %x, i16 %bits) {
  %mask = bitcast i16 %bits to <16 x i1>
  %r = call i32 @llvm.experimental.vector.extract.last.active.v16i32(<16 x i32> %x, <16 x i1> %mask, i32 0)
  ret i32 %r
}

declare i32 @llvm.experimental.vector.extract.last.active.v16i32(<16 x i32>, <16 x i1>, i32)
