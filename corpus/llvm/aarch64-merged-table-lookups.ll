; Two `tbl2` become one `tbl4`, so an index that was beyond the first table reads the second.
; target: aarch64
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in: 14
; run: @f(<1>, <2>, 40) == <0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2>
define <16 x i8> @f(<16 x i8> %first, <16 x i8> %second, i8 %index) {
  %picks = insertelement <16 x i8> zeroinitializer, i8 %index, i32 0
  %near = call <16 x i8> @llvm.aarch64.neon.tbl2.v16i8(<16 x i8> %first, <16 x i8> %first, <16 x i8> %picks)
  %far = call <16 x i8> @llvm.aarch64.neon.tbl2.v16i8(<16 x i8> %second, <16 x i8> %second, <16 x i8> zeroinitializer)
  %both = shufflevector <16 x i8> %near, <16 x i8> %far, <16 x i32> <i32 0, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  ret <16 x i8> %both
}

declare <16 x i8> @llvm.aarch64.neon.tbl2.v16i8(<16 x i8>, <16 x i8>, <16 x i8>)
