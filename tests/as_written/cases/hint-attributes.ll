; expect: 0 | p;d
; expect: 1 | s/range.i8 0, 16./range(i8 0, 2)/
; expect: 0 | s/range.i8 0, 16.//
; expect: 1 | s/i8 noundef %low/i8 noundef range(i8 0, 2) %low/
; expect: 3 | s/i8 1\)$/i8 1) noreturn/
; expect: 0 --compiler llc-16 --target x86-64
define i8 @f(i8 noundef %x) {
  %low = and i8 %x, 15
  %r = tail call range(i8 0, 16) i8 @llvm.expect.i8(i8 noundef %low, i8 1)
  ret i8 %r
}
