; Constants and names that are printed otherwise than they are written.
@g = global i8 0

; prints: @exact = global { half, bfloat, half } { half 0xH3E00, bfloat 0xR7FA0, half 0xH0001 }, align 8
@exact = global { half, bfloat, half } { half 1.5, bfloat 0x7FF4000000000000, half 0xH1 }
; prints: @short = global fp128 0xL00000000000000000000000000000001, align 16
@short = global fp128 0xL1
; prints: @wraps = global [2 x i130] [i130 -1, i130 -6], align 16
@wraps = global [2 x i130] [i130 u0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF, i130 s0xA]

define float @expressions() {
; prints: %1 = sitofp i32 ptrtoint (ptr @g to i32) to float
; prints: %2 = fcmp olt float %1, 1.000000e+00
  %r = select i1 fcmp olt (float sitofp (i32 ptrtoint (ptr @g to i32) to float), float 1.0), float 0.0, float fneg (float 2.0)
  ret float %r
}

define <vscale x 2 x ptr> @splats() {
; prints: %v = icmp eq <2 x ptr> <ptr @g, ptr @g>, zeroinitializer
  %v = icmp eq <2 x ptr> splat (ptr @g), splat (ptr null)
; prints: %1 = insertelement <vscale x 2 x ptr> poison, ptr @g, i32 0
  ret <vscale x 2 x ptr> splat (ptr @g)
}

; prints: ; run: @buffers(&a) with a = [x"003e00c0000000000000c0ff00000000000000c0ff3f000000000000"]
; run: @buffers([half 1.5, -2, float 0, -nan, x86_fp80 1.5])
define void @buffers(ptr nocapture %p) { ret void }

define void @manglings(fp128 %x, <2 x i8> %v) {
; prints: %a = call fp128 @llvm.fabs.f128(fp128 %x)
  %a = call fp128 @llvm.fabs.fp128(fp128 %x)
; prints: %b = call <2 x i8> @llvm.ctpop.v2i8(<2 x i8> %v)
  %b = call <2 x i8> @llvm.ctpop.2xi8(<2 x i8> %v)
  ret void
}
