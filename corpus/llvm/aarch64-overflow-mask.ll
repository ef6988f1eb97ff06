; The overflow lanes of `umul.with.overflow.v2i32` make a wrong mask.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 13 14 15 16
; run: @f(<-2123122912, 1110282929>, &a) with a = [zero 8]
define void @f(<2 x i32> %0, ptr %1) {
  %3 = call { <2 x i32>, <2 x i1> } @llvm.umul.with.overflow.v2i32(<2 x i32> %0, <2 x i32> %0)
  %4 = extractvalue { <2 x i32>, <2 x i1> } %3, 1
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %0, ptr %1, i32 1, <2 x i1> %4)
  ret void
}

declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, i32, <2 x i1>)
declare { <2 x i32>, <2 x i1> } @llvm.umul.with.overflow.v2i32(<2 x i32>, <2 x i32>)
