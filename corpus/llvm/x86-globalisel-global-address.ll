; An access to a global uses its GOT entry's offset as an absolute address.
; target: x86-64
; llc-flags: -O2 -global-isel -global-isel-abort=0
; wrong-in: 22
; right-in: 13 14 15 16 19
@g0 = global [12 x i16] zeroinitializer, align 4

; run: @f() == 0
define i32 @f() {
  %1 = load i32, ptr @g0, align 4
  ret i32 %1
}
