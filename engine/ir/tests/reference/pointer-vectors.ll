; vector-length: 256
; Lanes that are addresses. Each result is the same under every layout.

@table = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@ends = constant <2 x ptr> <ptr @table, ptr getelementptr (i32, ptr @table, i32 3)>

; Only the lane that leaves its object is poison.
; run: @indexed(<2, 5>, 0) == 30
; run: @indexed(<2, 5>, 1)
; gives: Undefined(
define i32 @indexed(<2 x i8> %indices, i32 %lane) {
  %all = getelementptr inbounds [4 x i32], ptr @table, i32 0, <2 x i8> %indices
  %p = extractelement <2 x ptr> %all, i32 %lane
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @fields(<&a, &b>) == 4 with a = [i16 1, 2], b = [i16 3, 4]
define i16 @fields(<2 x ptr> %bases) {
  %all = getelementptr { i16, i16 }, <2 x ptr> %bases, i32 0, <2 x i32> splat (i32 1)
  %swapped = shufflevector <2 x ptr> %all, <2 x ptr> poison, <2 x i32> <i32 1, i32 0>
  %p = extractelement <2 x ptr> %swapped, i32 0
  %r = load i16, ptr %p
  ret i16 %r
}

; run: @scalable(3) == 40
define i32 @scalable(i32 %lane) {
  %steps = call <vscale x 2 x i32> @llvm.stepvector.nxv2i32()
  %all = getelementptr i32, ptr @table, <vscale x 2 x i32> %steps
  %p = extractelement <vscale x 2 x ptr> %all, i32 %lane
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @distances() == <0, 12>
define <2 x i8> @distances() {
  %ends = load <2 x ptr>, ptr @ends
  %numbers = ptrtoint <2 x ptr> %ends to <2 x iptr>
  %starts = ptrtoint <2 x ptr> <ptr @table, ptr @table> to <2 x iptr>
  %distances = sub <2 x iptr> %numbers, %starts
  %r = trunc <2 x iptr> %distances to <2 x i8>
  ret <2 x i8> %r
}

; run: @through_integers(<&a, null>) == 2 with a = [i8 1, 2]
define i8 @through_integers(<2 x ptr> %v) {
  %numbers = ptrtoint <2 x ptr> %v to <2 x iptr>
  %next = add <2 x iptr> %numbers, splat (iptr 1)
  %all = inttoptr <2 x iptr> %next to <2 x ptr>
  %p = extractelement <2 x ptr> %all, i32 0
  %r = load i8, ptr %p
  ret i8 %r
}

; The order of two objects is open.
; run: @order(<&a, &a+1, &a>, <&a+1, null, &b>) with a = [zero 4], b = [zero 4]
; gives: 0x1 under 0x1;0x0 under 0x1;0x0 under 0x0;
define <3 x i1> @order(<3 x ptr> %x, <3 x ptr> %y) {
  %r = icmp ult <3 x ptr> %x, %y
  ret <3 x i1> %r
}

; Of an address that is cut up, only what its alignment fixes is known.
; run: @pieces(<&a+3>) with a = [zero 4]
; gives: 0x3 under 0xf;
define i8 @pieces(<1 x ptr> %v) {
  %number = ptrtoint <1 x ptr> %v to <1 x i32>
  %bytes = bitcast <1 x i32> %number to <4 x i8>
  %again = bitcast <4 x i8> %bytes to i32
  %r = trunc i32 %again to i8
  ret i8 %r
}

; run: @stored(&a, &b) == 7 with a = [zero 16], b = [i8 7]
define i8 @stored(ptr %to, ptr %p) {
  %v = insertelement <2 x ptr> zeroinitializer, ptr %p, i32 1
  store <2 x ptr> %v, ptr %to
  %second = getelementptr ptr, ptr %to, i32 1
  %q = load ptr, ptr %second
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @chosen(<true, false>, <&a>, <&a+1>) with a = [zero 4]
; gives: Address(Address { object: Buffer(buffer0), offset: 0 });Address(Address { object: Buffer(buffer0), offset: 1 });
define <2 x ptr> @chosen(<2 x i1> %which, <2 x ptr> %x, <2 x ptr> %y) {
  %r = select <2 x i1> %which, <2 x ptr> %x, <2 x ptr> %y
  ret <2 x ptr> %r
}

; run: @open_choice(<&a>, <&b>) with a = [zero 4], b = [zero 4]
; gives: 0x0 under 0x0;
define <1 x ptr> @open_choice(<1 x ptr> %x, <1 x ptr> %y) {
  %r = select <1 x i1> undef, <1 x ptr> %x, <1 x ptr> %y
  ret <1 x ptr> %r
}

; run: @aligned(<&a+1, &a+4>) with a = [zero 8]
; gives: Poison;Address(
define <2 x ptr> @aligned(<2 x ptr> align 4 %v) {
  ret <2 x ptr> %v
}

; run: @captured([zero 4])
; gives: Promise("captures")
define <2 x ptr> @captured(ptr captures(none) %p) {
  %r = insertelement <2 x ptr> zeroinitializer, ptr %p, i32 1
  ret <2 x ptr> %r
}

; run: @keeps_apart(&a, &b, 0) == 1 with a = [zero 4], b = [zero 4]
; run: @keeps_apart(&a, &a, 0) == 1 with a = [zero 4]
; run: @keeps_apart(&a, &a, 1) with a = [zero 4]
; gives: Promise("noalias")
define i8 @keeps_apart(ptr noalias %p, ptr %q, i32 %lane) {
  %one = insertelement <2 x ptr> poison, ptr %p, i32 0
  %both = insertelement <2 x ptr> %one, ptr %q, i32 1
  %chosen = extractelement <2 x ptr> %both, i32 %lane
  store i8 0, ptr %p
  store i8 1, ptr %chosen
  ret i8 1
}

; A lane is an argument's memory.
; run: @reads_lane(<&a>) == 5 with a = [i8 5]
define i8 @reads_lane(<2 x ptr> %v) memory(argmem: read) {
  %p = extractelement <2 x ptr> %v, i32 1
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @returns(<1, 2>, <1, 3>)
; gives: Promise("returned")
define <2 x i8> @returns(<2 x i8> returned %x, <2 x i8> %y) {
  ret <2 x i8> %y
}
