; Older spellings become the newest, an alignment on a pointer becomes an operand, and what LLVM's
; verifier would reject is skipped.

define <2 x i8> @renamed(<2 x i8> %v, <2 x ptr> %p, <2 x i1> %m) {
  %a = call <2 x i8> @llvm.experimental.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 -2)
; prints: %a = call <2 x i8> @llvm.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 -2)
  %b = call <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr> align 4 %p, <2 x i1> noundef %m, <2 x i8> %a)
; prints: %b = call <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr> %p, i32 4, <2 x i1> noundef %m, <2 x i8> %a)
  %c = call <2 x i1> @llvm.vp.icmp.v2i8(<2 x i8> %a, <2 x i8> %b, metadata !"uge", <2 x i1> noundef %m, i32 1)
; prints: %c = call <2 x i1> @llvm.vp.icmp.v2i8(<2 x i8> %a, <2 x i8> %b, metadata !"uge", <2 x i1> noundef %m, i32 1)
  %d = call <2 x i8> @llvm.vp.ctlz.v2i8(<2 x i8> %b, <2 x i1> noundef %c, i32 1, i1 true)
; prints: %d = call <2 x i8> @llvm.vp.ctlz.v2i8(<2 x i8> %b, i1 true, <2 x i1> noundef %c, i32 1)
  ret <2 x i8> %d
}

define <vscale x 2 x i8> @far_splice(<vscale x 2 x i8> %v) vscale_range(2,16) {
  %r = call <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8> %v, <vscale x 2 x i8> %v, i32 3)
  ret <vscale x 2 x i8> %r
}

define <vscale x 2 x i8> @too_far_splice(<vscale x 2 x i8> %v) {
  %r = call <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8> %v, <vscale x 2 x i8> %v, i32 2) ; skipped: llvm.vector.splice
  ret <vscale x 2 x i8> %r
}

define <2 x i8> @part_between_multiples(<4 x i8> %v) {
  %r = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> %v, i64 1) ; skipped: llvm.vector.extract
  ret <2 x i8> %r
}

define <2 x i1> @predicate_of_floats(<2 x i8> %v, <2 x i1> %m) {
  %r = call <2 x i1> @llvm.vp.icmp.v2i8(<2 x i8> %v, <2 x i8> %v, metadata !"oeq", <2 x i1> %m, i32 1) ; skipped: llvm.vp.icmp
  ret <2 x i1> %r
}

define <2 x i8> @mask_of_another_length(<2 x i8> %v, <4 x i1> %m) {
  %r = call <2 x i8> @llvm.vp.add.v2i8(<2 x i8> %v, <2 x i8> %v, <4 x i1> %m, i32 1) ; skipped: llvm.vp.add
  ret <2 x i8> %r
}

define <2 x i24> @elements_with_gaps(ptr %p, <2 x i1> %m) {
  %r = call <2 x i24> @llvm.masked.expandload.v2i24(ptr %p, <2 x i1> %m, <2 x i24> poison) ; skipped: llvm.masked.expandload
  ret <2 x i24> %r
}
