; vector-length: 256

; Lane 0 is the lowest byte of each number. A scalable vector has four lanes here.

; run: @reverse(0x04030201) == 0x01020304
define i32 @reverse(i32 %x) {
  %v = bitcast i32 %x to <4 x i8>
  %m = call <4 x i8> @llvm.experimental.vector.reverse.v4i8(<4 x i8> %v)
  %r = bitcast <4 x i8> %m to i32
  ret i32 %r
}

define i32 @bytes(<vscale x 2 x i8> %v) {
  %fixed = call <4 x i8> @llvm.vector.extract.v4i8.nxv2i8(<vscale x 2 x i8> %v, i64 0)
  %r = bitcast <4 x i8> %fixed to i32
  ret i32 %r
}

; run: @splices(<1, 2, 3, 4>, <5, 6, 7, 8>) == [0x05040302, 0x06050403, 0x05040302, 0x07060504, 0x08070605]
define [5 x i32] @splices(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b) {
  %v0 = call <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b, i32 1)
  %v1 = call <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b, i32 -2)
  %v2 = call <vscale x 2 x i8> @llvm.vector.splice.left.nxv2i8(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b, i32 1)
  %v3 = call <vscale x 2 x i8> @llvm.vector.splice.right.nxv2i8(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b, i32 1)
  %v4 = call <vscale x 2 x i8> @llvm.vector.splice.right.nxv2i8(<vscale x 2 x i8> %a, <vscale x 2 x i8> %b, i32 0)
  %x0 = call i32 @bytes(<vscale x 2 x i8> %v0)
  %x1 = call i32 @bytes(<vscale x 2 x i8> %v1)
  %x2 = call i32 @bytes(<vscale x 2 x i8> %v2)
  %x3 = call i32 @bytes(<vscale x 2 x i8> %v3)
  %x4 = call i32 @bytes(<vscale x 2 x i8> %v4)
  %r0 = insertvalue [5 x i32] poison, i32 %x0, 0
  %r1 = insertvalue [5 x i32] %r0, i32 %x1, 1
  %r2 = insertvalue [5 x i32] %r1, i32 %x2, 2
  %r3 = insertvalue [5 x i32] %r2, i32 %x3, 3
  %r4 = insertvalue [5 x i32] %r3, i32 %x4, 4
  ret [5 x i32] %r4
}

; The start of a scalable part is scaled, and that of a fixed one is not.
; run: @insert_both(<1, 2, 3, 4>, <8, 9>) == 0x09080701
define i32 @insert_both(<vscale x 2 x i8> %v, <vscale x 1 x i8> %part) {
  %a = call <vscale x 2 x i8> @llvm.vector.insert.nxv2i8.nxv1i8(<vscale x 2 x i8> %v, <vscale x 1 x i8> %part, i64 1)
  %b = call <vscale x 2 x i8> @llvm.vector.insert.nxv2i8.v1i8(<vscale x 2 x i8> %a, <1 x i8> <i8 7>, i64 1)
  %r = call i32 @bytes(<vscale x 2 x i8> %b)
  ret i32 %r
}

; run: @extract_beyond(<1>)
; gives: Poison
define i8 @extract_beyond(<vscale x 2 x i8> %v) {
  %part = call <3 x i8> @llvm.vector.extract.v3i8.nxv2i8(<vscale x 2 x i8> %v, i64 3)
  %r = extractelement <3 x i8> %part, i32 0
  ret i8 %r
}

; run: @insert_beyond(<1>)
; gives: Poison
define i8 @insert_beyond(<vscale x 2 x i8> %v) {
  %all = call <vscale x 2 x i8> @llvm.vector.insert.nxv2i8.v2i8(<vscale x 2 x i8> %v, <2 x i8> zeroinitializer, i64 4)
  %r = extractelement <vscale x 2 x i8> %all, i32 0
  ret i8 %r
}

; run: @interleave(<1, 2>, <3, 4>) == 0x04090909020309090901
define i80 @interleave(<2 x i8> %a, <2 x i8> %b) {
  %v = call <10 x i8> @llvm.vector.interleave5.v10i8(<2 x i8> %a, <2 x i8> splat (i8 9), <2 x i8> splat (i8 9), <2 x i8> splat (i8 9), <2 x i8> %b)
  %r = bitcast <10 x i8> %v to i80
  ret i80 %r
}

; run: @deinterleave(<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12>) == 0x0c090603
define i32 @deinterleave(<vscale x 6 x i8> %v) {
  %parts = call { <vscale x 2 x i8>, <vscale x 2 x i8>, <vscale x 2 x i8> } @llvm.vector.deinterleave3.nxv6i8(<vscale x 6 x i8> %v)
  %last = extractvalue { <vscale x 2 x i8>, <vscale x 2 x i8>, <vscale x 2 x i8> } %parts, 2
  %r = call i32 @bytes(<vscale x 2 x i8> %last)
  ret i32 %r
}

; run: @compress(<1, 2, 3, 4>, <false, true>, <5, 6, 7, 8>) == 0x08070402
; run: @compress(<1, 2, 3, 4>, <false>, <5, 6, 7, 8>) == 0x08070605
define i32 @compress(<vscale x 2 x i8> %v, <vscale x 2 x i1> %mask, <vscale x 2 x i8> %rest) {
  %packed = call <vscale x 2 x i8> @llvm.experimental.vector.compress.nxv2i8(<vscale x 2 x i8> %v, <vscale x 2 x i1> %mask, <vscale x 2 x i8> %rest)
  %r = call i32 @bytes(<vscale x 2 x i8> %packed)
  ret i32 %r
}

; run: @splat_longer(<5, 6>) == 0x05050505
define i32 @splat_longer(<vscale x 1 x i8> %v) {
  %all = shufflevector <vscale x 1 x i8> %v, <vscale x 1 x i8> poison, <vscale x 2 x i32> zeroinitializer
  %r = call i32 @bytes(<vscale x 2 x i8> %all)
  ret i32 %r
}

; Addresses and wide integers move whole.
; run: @reverse_addresses([i32 1], [i32 2]) == 2
define i32 @reverse_addresses(ptr %p, ptr %q) {
  %a = insertelement <2 x ptr> poison, ptr %p, i32 0
  %b = insertelement <2 x ptr> %a, ptr %q, i32 1
  %v = call <2 x ptr> @llvm.vector.reverse.v2p0(<2 x ptr> %b)
  %first = extractelement <2 x ptr> %v, i32 0
  %r = load i32, ptr %first
  ret i32 %r
}
