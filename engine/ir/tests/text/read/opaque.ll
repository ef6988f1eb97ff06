; Inline assembly and the intrinsics that have no operation keep their text.

define i32 @assembly(i32 %x, ptr %p) {
  %r = tail call noundef i32 asm sideeffect inteldialect "add $0, $2\0A", "=r,0,i,*m,~{memory}"(i32 %x, i32 7, ptr elementtype(i32) %p) nounwind, !srcloc !1
; prints: %r = tail call noundef i32 asm sideeffect inteldialect "add $0, $2\0A", "=r,0,i,*m,~{memory}"(i32 %x, i32 7, ptr elementtype(i32) %p) nounwind, !srcloc !0
  ret i32 %r
}

define <4 x float> @intrinsics(<4 x float> %v, i64 %n) {
  %sp = call i64 @llvm.read_register.i64(metadata !2)
; prints: %sp = call i64 @llvm.read_register.i64(metadata !1)
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 %n, i64 %sp)
; prints: call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 %n, i64 %sp)
  %r = call nnan <4 x float> @llvm.x86.sse41.dpps(<4 x float> %v, <4 x float> %v, i8 -1)
; prints: %r = call nnan <4 x float> @llvm.x86.sse41.dpps(<4 x float> %v, <4 x float> %v, i8 -1)
  ret <4 x float> %r
}
; prints: declare <4 x float> @llvm.x86.sse41.dpps(<4 x float>, <4 x float>, i8)
; prints: declare i64 @llvm.read_register.i64(metadata)
; prints: declare void @llvm.experimental.stackmap(i64, i32, ...)

!1 = !{i64 12}
!2 = !{!"rsp"}
