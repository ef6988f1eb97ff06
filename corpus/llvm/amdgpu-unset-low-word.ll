; `llc` of LLVM 22, for gfx1030, never sets the low word of %start, which is all ones: SIFoldOperands
; folds an `or` with -1 to its other operand, here a scalar register that nothing has written.
; LLVM's pull request 189655 fixes it.
; target: wave32
; llc-flags: -O2
; wrong-in: 16 19 22
; right-in: 13 14 15
; run: @f(5, 0, 0) == 4294967294
define i64 @f(i64 %x, i64 %y, i64 inreg %flip) {
entry:
  %ones = or i64 %y, 4294967295
  %start = or i64 %x, %ones
  %low = trunc i64 %ones to i16
  br label %loop
loop:
  %value = phi i64 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 3, %entry ], [ %less, %loop ]
  %next = xor i64 %value, %flip
  %less = add i32 %count, -1
  %is_done = icmp eq i32 %less, 0
  br i1 %is_done, label %done, label %loop
done:
  %wide = sext i16 %low to i64
  %r = add i64 %next, %wide
  ret i64 %r
}
