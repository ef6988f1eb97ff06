; prints itself
@table = constant [2 x ptr] [ptr @variadic, ptr @weak], align 8

; run: @calls(&a) returning &b writing &c+8 with a = [function], b = [x"0100000000000000"], c = [zero 16]
define i32 @calls(ptr %callback) {
  %a = tail call fastcc signext noundef i8 @narrow(i16 zeroext 1, ptr nonnull @table) nounwind
  %b = call i32 (ptr, ...) @printf(ptr noundef null, double 1.000000e+00, i8 signext %a)
  %c = call nnan float %callback(ptr byval([2 x i64]) align 16 %callback)
  call void (i32, ...) @variadic(i32 %b)
  call void (i32, ...) @variadic(i32 1, i64 2)
  call void @calls(i8 3)
  %d = call ptr @malloc(i64 8) allocsize(0)
  call void @llvm.ubsantrap(i8 4)
  ret i32 %b
}

define void @variadic(i32 %first, ...) {
  ret void
}

declare void @llvm.ubsantrap(i8)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized")
declare fastcc signext i8 @narrow(i16 zeroext, ptr captures(none)) local_unnamed_addr memory(argmem: read)
declare i32 @printf(ptr noundef, ...)
declare extern_weak void @weak()
