; What LLVM 16 means otherwise than the newest release.

; run: @open_lane(<1, 2>)
; gives: 0x2 under 0xff;0x0 under 0xff;
define <2 x i8> @open_lane(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 undef>
  %r = and <2 x i8> %s, <i8 -1, i8 0>
  ret <2 x i8> %r
}

; run: @range([i8 3])
; gives: Undefined(Noundef)
define i8 @range(ptr %p) {
  load i8, ptr %p, !range !{i8 0, i8 2}
  ret i8 0
}

; run: @dead()
; gives: Open(Dead)
define i8 @dead() {
  %a = alloca i8
  call void @llvm.lifetime.end.p0(i64 1, ptr %a)
  load i8, ptr %a
  ret i8 0
}

; run: @half_a_lifetime()
; gives: Unmodelled(Annotation)
define void @half_a_lifetime() {
  %a = alloca i16
  call void @llvm.lifetime.start.p0(i64 1, ptr %a)
  ret void
}
