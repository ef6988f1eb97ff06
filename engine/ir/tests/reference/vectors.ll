; vector-length: 384

; Six lanes repeat 1, 2, 3, 4, and the first five are summed.
; run: @active_sum(<1, 2, 3, 4>, 5) == 11
; run: @active_sum(<7>, 100) == 42
; run: @active_sum(<7>, 0) == 0
define i64 @active_sum(<vscale x 2 x i64> %v, i64 %n) {
  %p = call <vscale x 2 x i1> @llvm.aarch64.sve.whilelo.nxv2i1.i64(i64 0, i64 %n)
  %r = call i64 @llvm.aarch64.sve.uaddv.nxv2i64(<vscale x 2 x i1> %p, <vscale x 2 x i64> %v)
  ret i64 %r
}

; Only the lane with the oversized amount is poison, and so is one past the end.
; run: @shifted_lane(<1, 32>, 0) == 6
; run: @shifted_lane(<1, 32>, 1)
; gives: Poison
; run: @shifted_lane(<1>, 12)
; gives: Poison
define i32 @shifted_lane(<vscale x 4 x i32> %amounts, i64 %index) {
  %v = shl <vscale x 4 x i32> splat (i32 3), %amounts
  %r = extractelement <vscale x 4 x i32> %v, i64 %index
  ret i32 %r
}

; SVE's division by zero gives zero. An inactive lane of a `.u` form is open.
; run: @quotient(<true>, <-7>, <2>) == -3
; run: @quotient(<true>, <7>, <0>) == 0
; run: @quotient(<false>, <7>, <2>)
; gives: 0x0 under 0x0;
define i32 @quotient(<vscale x 4 x i1> %p, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b) {
  %v = call <vscale x 4 x i32> @llvm.aarch64.sve.sdiv.u.nxv4i32(<vscale x 4 x i1> %p, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b)
  %r = extractelement <vscale x 4 x i32> %v, i64 0
  ret i32 %r
}

; A NaN's sign and payload stay open through a bitcast and through memory.
; run: @root_bits(<4.0>, [zero 48]) == 0x40000000
; run: @root_bits(<-4.0>, [zero 48])
; gives: 0x7fc00000 under 0x7fc00000;
define i32 @root_bits(<vscale x 4 x float> %v, ptr %out) {
  %root = call <vscale x 4 x float> @llvm.sqrt.nxv4f32(<vscale x 4 x float> %v)
  %bits = bitcast <vscale x 4 x float> %root to <vscale x 2 x i64>
  store <vscale x 2 x i64> %bits, ptr %out
  %r = load i32, ptr %out
  ret i32 %r
}

; Only active lanes need to be inside the object.
; run: @last_loaded([i64 5, 6], 2) == 6
; run: @last_loaded([i64 5, 6], 3)
; gives: OutOfBounds
define i64 @last_loaded(ptr %in, i64 %n) {
  %p = call <vscale x 2 x i1> @llvm.aarch64.sve.whilelo.nxv2i1.i64(i64 0, i64 %n)
  %v = call <vscale x 2 x i64> @llvm.masked.load.nxv2i64.p0(ptr align 8 %in, <vscale x 2 x i1> %p, <vscale x 2 x i64> poison)
  %r = call i64 @llvm.aarch64.sve.lastb.nxv2i64(<vscale x 2 x i1> %p, <vscale x 2 x i64> %v)
  ret i64 %r
}

; A long loop outlives many compactions of the store of vectors.
; run: @long_loop(3000) == 45000
define i64 @long_loop(i64 %n) {
entry:
  %steps = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <vscale x 2 x i64> [ zeroinitializer, %entry ], [ %more, %loop ]
  %more = add <vscale x 2 x i64> %sum, %steps
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %r = call i64 @llvm.vector.reduce.add.nxv2i64(<vscale x 2 x i64> %more)
  ret i64 %r
}
