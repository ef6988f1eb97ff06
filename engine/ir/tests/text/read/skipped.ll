; A function outside the subset is skipped, and so is all that needs it. The others go on.
%big = type [300000000 x i8]
@functions = constant [1 x ptr] [ptr @kept]
@indirectly = constant ptr @functions
@unsized = external global [0 x i32]
declare i32 @printf(ptr, ...)
declare i32 @unknown(<4 x i32>*)

define i32 @outer() {
  %r = call i32 @inner() ; skipped: fadd in @floats
  ret i32 %r
}

define i32 @inner() {
  %f = call float @floats(float 1.0) ; skipped: fadd in @floats
  ret i32 0
}

; run: @floats(1.0) == 2.0
define float @floats(float) {
  fadd fast float %0, ; skipped: fadd
       %0
  %3 = fmul float %2, %2
  %4 = fcmp
       oeq float %3, %3
  %5 = tail call
       fast float @llvm.fabs.f32(float %3)
  ret float %3
}

; run: @kept(1) == 1
; prints: ; run: @kept(1) == 1
define i32 @kept(i32 %x) { ret i32 %x }

define <2 x ptr> @vectors(<2 x ptr> %a) { ; skipped: <2 x ptr>
  %r = shufflevector <2 x ptr> %a,
      <2 x ptr> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x ptr> %r
}

define void @exceptions() personality ptr @kept {
  %r = invoke i32 @kept(i32 1) ; skipped: invoke
      to label %done unwind label %caught
caught:
  %e = landingpad { ptr, i32 }
      cleanup
      catch ptr null
  resume { ptr, i32 } %e
done:
  ret void
}

define void @wide(i129 %x) { ret void } ; skipped: integer wider than 128 bits
define void @scalable(<vscale x 16 x i64> %x) { ret void } ; skipped: <vscale x 16 x i64>
define void @variadic(i32, ...) { ret void } ; skipped: varargs
define void @spaces({ i8 addrspace(1)* } %p) { ret void } ; skipped: pointer in another address space as an object or a member
define void @far() addrspace(1) { ret void } ; skipped: code in another address space
define void @swift(ptr swiftself %p) { ret void } ; skipped: swiftself
define void @many([20000 x i8] %a) { ret void } ; skipped: value of more than 16384 members
define void @large() { %p = alloca %big ret void } ; skipped: type larger than 256 MiB
define void @dynamic(i32 %n) { %p = alloca i8, i32 %n ret void } ; skipped: dynamic alloca
define void @atomic(ptr %p) { store atomic i8 0, ptr %p seq_cst, align 1 ret void } ; skipped: store atomic
define void @prints() { call i32 (ptr, ...) @printf(ptr null) ret void } ; skipped: varargs
define void @calls() { call i32 @unknown(ptr null) ret void } ; skipped: call to unknown function @unknown
define void @pointer(ptr %f) { call void %f() ret void } ; skipped: indirect call
define void @assembly() { call void asm sideeffect "nop", ""() ret void } ; skipped: inline asm
define void @traps() { call void @llvm.trap() unreachable } ; skipped: llvm.trap
define void @narrow() { call i32 @kept(i8 1) ret void } ; skipped: call that differs from its callee's signature
define void @extends() { call i32 @kept(i32 signext 1) ret void } ; skipped: call that differs from its callee's signature
define void @fast() { call fastcc i32 @kept(i32 1) ret void } ; skipped: call with another calling convention
define ptr @address() { ret ptr @kept } ; skipped: function address
define ptr @table() { ret ptr @indirectly } ; skipped: function address in @functions
define ptr @array() { ret ptr @unsized } ; skipped: external global that is weak or of unknown size in @unsized
