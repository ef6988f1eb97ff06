; Without floats, the area of saved registers is short, and a callee must not write beyond it.
; expect: 0 --compiler llc-22 --target x86-64 -- -O2 -mattr=+soft-float

declare void @note_list(ptr)

define void @note(i32 %level, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start(ptr %list)
  call void @note_list(ptr %list)
  call void @llvm.va_end(ptr %list)
  ret void
}
