; A function outside the subset is skipped, and so is all that needs it. The others go on.
%big = type [300000000 x i8]
@functions = constant [1 x ptr] [ptr @swift]
@indirectly = constant ptr @functions

define i32 @outer() {
  %r = call i32 @inner() ; skipped: ppc_fp128 in @floats
  ret i32 %r
}

define i32 @inner() {
  %f = call float @floats(float 1.0) ; skipped: ppc_fp128 in @floats
  ret i32 0
}

; run: @floats(1.0) == 2.0
define float @floats(float) {
  fpext fast float %0 to
       ppc_fp128 ; skipped: ppc_fp128
  %3 = fmul float %0, %0
  %4 = fcmp
       oeq float %3, %3
  %5 = tail call
       fast float @llvm.fabs.f32(float %3)
  ret float %3
}

; run: @kept(1) == 1
; prints: ; run: @kept(1) == 1
define i32 @kept(i32 %x) { ret i32 %x }

define <5000 x i8> @vectors(<2 x i8> %a) { ; skipped: <5000 x i8>
  %r = shufflevector <2 x i8> %a,
      <2 x i8> poison, <5000 x i32> zeroinitializer
  ret <5000 x i8> %r
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
  %r = invoke i32 @kept(i32 1) ; skipped: exceptions without landing pads
      to label %done unwind label %caught
caught:
  %e = landingpad { ptr, i32 }
      cleanup
      catch ptr null
  resume { ptr, i32 } %e
done:
  ret void
}

define void @wide(i1025 %x) { ret void } ; skipped: integer wider than 1,024 bits
define void @scalable(ptr sret(<vscale x 2 x i64>) %x) { ret void } ; skipped: scalable vector as a global or an argument in memory
define void @padded(ptr %p) { getelementptr <4 x i4>, ptr %p, i32 0, i32 1 ret void } ; skipped: getelementptr into a vector of padded lanes
define void @single(ptr %p) { bitcast ptr %p to <1 x ptr> ret void } ; skipped: bitcast between a pointer and a vector
define void @spread(ptr addrspace(65536) %p) { getelementptr i8, ptr addrspace(65536) %p, <2 x i8> undef ret void } ; skipped: vector of pointers in this address space
define x86_fp80 @unnormal() { ret x86_fp80 0xK3FFF0000000000000001 } ; skipped: x86_fp80 constant with the wrong integer bit
define void @far() addrspace(1) { ret void } ; skipped: code in another address space
define void @swift(ptr swiftself %p) { ret void } ; skipped: swiftself
define void @many([20000 x i8] %a) { ret void } ; skipped: value of more than 16384 members
define void @large() { %p = alloca %big ret void } ; skipped: type larger than 256 MiB
define void @atomic(ptr %p) { atomicrmw newer ptr %p, i8 0 seq_cst ret void } ; skipped: atomicrmw newer
define void @short_mask() { call ptr @llvm.ptrmask(ptr null, i8 1) ret void } ; skipped: intrinsic with operands that phizz does not know it to take
define ptr @table() { ret ptr @indirectly } ; skipped: swiftself in @swift
