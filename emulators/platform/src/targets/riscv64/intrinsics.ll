; Written by `list-intrinsics`, from LLVM 22.
; +zbb
declare i32 @llvm.riscv.orc.b.i32(i32)
declare i64 @llvm.riscv.orc.b.i64(i64)

; +zbc
declare i32 @llvm.riscv.clmul.i32(i32, i32)
declare i64 @llvm.riscv.clmul.i64(i64, i64)
declare i32 @llvm.riscv.clmulh.i32(i32, i32)
declare i64 @llvm.riscv.clmulh.i64(i64, i64)
declare i32 @llvm.riscv.clmulr.i32(i32, i32)
declare i64 @llvm.riscv.clmulr.i64(i64, i64)
