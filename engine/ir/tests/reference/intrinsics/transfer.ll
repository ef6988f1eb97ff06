; An inactive lane may point anywhere.
; run: @gather([i16 10, 11, 12], <2, 0>, <true>) == 0x000a000c
; run: @gather([i16 10, 11, 12], <1, 9>, <true, false>) == 0x0007000b
; run: @gather([i16 10, 11, 12], <1, 3>, <true>)
; gives: OutOfBounds
define i32 @gather(ptr %p, <2 x i32> %indices, <2 x i1> %mask) {
  %each = getelementptr i16, ptr %p, <2 x i32> %indices
  %v = call <2 x i16> @llvm.masked.gather.v2i16.v2p0(<2 x ptr> %each, i32 2, <2 x i1> %mask, <2 x i16> splat (i16 7))
  %r = bitcast <2 x i16> %v to i32
  ret i32 %r
}

; Of lanes that overlap, the last stays. Each address needs the alignment.
; run: @scatter([zero 4], <2, 0, 2>) == 0x00030002
; run: @scatter([zero 4], <2, 0, 1>)
; gives: Misaligned
define i32 @scatter(ptr %p, <3 x i32> %offsets) {
  %each = getelementptr i8, ptr %p, <3 x i32> %offsets
  call void @llvm.masked.scatter.v3i16.v3p0(<3 x i16> <i16 1, i16 2, i16 3>, <3 x ptr> align 2 %each, <3 x i1> splat (i1 true))
  %r = load i32, ptr %p
  ret i32 %r
}

; A gather of pointers gives addresses that can be used.
; run: @gather_twice([[i8 5], [i8 6]]) == 0x0506
define i16 @gather_twice(ptr %table) {
  %each = getelementptr ptr, ptr %table, <2 x i32> <i32 1, i32 0>
  %pointers = call <2 x ptr> @llvm.masked.gather.v2p0.v2p0(<2 x ptr> %each, i32 0, <2 x i1> splat (i1 true), <2 x ptr> poison)
  %v = call <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr> %pointers, <2 x i1> splat (i1 true), <2 x i8> poison)
  %r = bitcast <2 x i8> %v to i16
  ret i16 %r
}

; run: @gather_poison_mask([i8 1])
; gives: Open(Address)
define <1 x i8> @gather_poison_mask(ptr %p) {
  %each = insertelement <1 x ptr> poison, ptr %p, i32 0
  %v = call <1 x i8> @llvm.masked.gather.v1i8.v1p0(<1 x ptr> %each, i32 1, <1 x i1> poison, <1 x i8> poison)
  ret <1 x i8> %v
}

; Only as many elements as there are active lanes need to exist.
; run: @expand([i8 1, 2], <false, true>) == 0x02090109
; run: @expand(null, <false>) == 0x09090909
; run: @expand([i8 1, 2], <true, true, false>)
; gives: OutOfBounds
define i32 @expand(ptr %p, <4 x i1> %mask) {
  %v = call <4 x i8> @llvm.masked.expandload.v4i8(ptr align 4 %p, <4 x i1> %mask, <4 x i8> splat (i8 9))
  %r = bitcast <4 x i8> %v to i32
  ret i32 %r
}

; run: @compress([i32 -1], <true, false, false, true>) == 0xffff0401
define i32 @compress(ptr %p, <4 x i1> %mask) {
  call void @llvm.masked.compressstore.v4i8(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, ptr %p, <4 x i1> %mask)
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @histogram([i8 1, 250], <0, 1, 0, 1>, <true>) == 0xff0b
; run: @histogram([i8 1, 2], <0, 1, 0, 7>, <true, false>) == 0x020b
define i16 @histogram(ptr %p, <4 x i32> %indices, <4 x i1> %mask) {
  %each = getelementptr i8, ptr %p, <4 x i32> %indices
  call void @llvm.experimental.vector.histogram.uadd.sat.v4p0.i8(<4 x ptr> %each, i8 5, <4 x i1> %mask)
  %r = load i16, ptr %p
  ret i16 %r
}

; Promises about memory see each lane.
; run: @scatter_to_read_only([zero 1], <false>) == 0
; run: @scatter_to_read_only([zero 1], <true>)
; gives: Promise
define i8 @scatter_to_read_only(ptr readonly %p, <1 x i1> %mask) {
  %each = insertelement <1 x ptr> poison, ptr %p, i32 0
  call void @llvm.masked.scatter.v1i8.v1p0(<1 x i8> zeroinitializer, <1 x ptr> %each, i32 1, <1 x i1> %mask)
  ret i8 0
}
