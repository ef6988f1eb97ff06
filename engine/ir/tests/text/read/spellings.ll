; LLVM needs fewer spaces than its printer writes.
%signature = type i32()

define <2x i32> @""(<2x i32> %"") {
; prints: define <2 x i32> @"0"(<2 x i32> %0) {
  ret <2x i32> %0
}

define i16 @1() {
  %a = add i16-1, u0xedcc
; prints: %a = add i16 -1, -4660
  %b = call cc0 i32 @llvm.ctpop.i32(i32 u0xedcba)
; prints: %b = call i32 @llvm.ctpop.i32(i32 974010)
  ret i16 %a
}

define void @hexadecimal_length() {
  %a = alloca [u0x10 x i8]
; prints: %a = alloca [16 x i8], align 1
  ret void
}

declare void @unknown()
define void @wrapped_line() {
  call void @unknown(ppc_fp128 undef) ; skipped: ppc_fp128
nounwind
  ret void
}
