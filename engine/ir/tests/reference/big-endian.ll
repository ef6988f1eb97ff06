target datalayout = "E-i64:64"

; run: @load([x"01020304"]) == 0x01020304
; run: @load([i16 1, i16 2]) == 0x00010002
define i32 @load(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @store([zero 16], 0x0102030405060708090a0b0c0d0e0f10)
; gives: [1, 2, 3, 4, 5, 6, 7, 8, 9, a, b, c, d, e, f, 10] under
define void @store(ptr %p, i128 %x) {
  store i128 %x, ptr %p
  ret void
}

; The padding is in the first byte.
; run: @odd([zero 3], 0xabcde)
; gives: 0xabcde under 0xfffff;[a, bc, de] under [f, ff, ff]
define i20 @odd(ptr %p, i20 %x) {
  store i20 %x, ptr %p
  %r = load i20, ptr %p
  ret i20 %r
}

; run: @odd_as_bytes(0xabcde)
; gives: 0xabc under 0xfff;
define i16 @odd_as_bytes(i20 %x) {
  %p = alloca i32
  store i20 %x, ptr %p
  %r = load i16, ptr %p
  ret i16 %r
}

; run: @partly_written(0x1234)
; gives: 0x12340000 under 0xffff0000;0x12 under 0xff;
define { i32, i8 } @partly_written(i16 %x) {
  %p = alloca i32
  %q = alloca i32
  store i16 %x, ptr %p
  %whole = load i32, ptr %p
  store i32 %whole, ptr %q
  %first = load i8, ptr %q
  %a = insertvalue { i32, i8 } poison, i32 %whole, 0
  %b = insertvalue { i32, i8 } %a, i8 %first, 1
  ret { i32, i8 } %b
}

; run: @lanes_to_number(<1, 2, 3, 4>) == 0x01020304
define i32 @lanes_to_number(<4 x i8> %v) {
  %r = bitcast <4 x i8> %v to i32
  ret i32 %r
}

; run: @regroup(<0x0102, 0x0304, 0x0506>)
; gives: 0x10203 under 0xffffff;0x40506 under 0xffffff;
define <2 x i24> @regroup(<3 x i16> %v) {
  %r = bitcast <3 x i16> %v to <2 x i24>
  ret <2 x i24> %r
}

; run: @number_to_bits(4)
; gives: 0x1 under 0x1;0x0 under 0x1;0x0 under 0x1;
define <3 x i1> @number_to_bits(i3 %x) {
  %r = bitcast i3 %x to <3 x i1>
  ret <3 x i1> %r
}

; run: @store_lanes([zero 4], <0x0102, 0x0304>)
; gives: [1, 2, 3, 4] under
define void @store_lanes(ptr %p, <2 x i16> %v) {
  store <2 x i16> %v, ptr %p
  ret void
}

; run: @store_nibbles([zero 2], <1, 2, 3>)
; gives: 0x1 under 0xf;0x2 under 0xf;0x3 under 0xf;[1, 23] under [f, ff]
define <3 x i4> @store_nibbles(ptr %p, <3 x i4> %v) {
  store <3 x i4> %v, ptr %p
  %r = load <3 x i4>, ptr %p
  ret <3 x i4> %r
}

; run: @load_bits([x"80"]) == 1
; run: @load_bits([x"7f"]) == 0
define i1 @load_bits(ptr %p) {
  %v = load <8 x i1>, ptr %p
  %r = extractelement <8 x i1> %v, i32 0
  ret i1 %r
}

@table = constant { i16, <2 x i8>, <8 x i1>, i24 } { i16 258, <2 x i8> <i8 3, i8 4>, <8 x i1> <i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, i24 66051 }

; run: @initialiser(0) == 0x0102
; run: @initialiser(3) == 0x0480
; run: @initialiser(9) == 0x0203
define i16 @initialiser(i64 %at) {
  %p = getelementptr i8, ptr @table, i64 %at
  %r = load i16, ptr %p, align 1
  ret i16 %r
}

; run: @follow([&a+1]) == 7 with a = [i8 6, 7]
define i8 @follow(ptr %p) {
  %copy = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 8, i1 false)
  %q = load ptr, ptr %copy
  %r = load i8, ptr %q
  ret i8 %r
}

; The highest limb comes first, and has the padding.
; run: @wide_bytes([zero 17], 0x1aa0000000000000000000000000000bb)
; gives: [1, aa, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, bb] under [3, ff,
define void @wide_bytes(ptr %p, i130 %x) {
  store i130 %x, ptr %p
  ret void
}
