; A new load may break `noalias`, which leaves the output in doubt. A new store may not.
; expect: 3 | s/^  ret void/  %early = load i8, ptr %q\n  ret void/
; expect: 1 | s/^  ret void/  store i8 1, ptr %q\n  ret void/
; run: @f(&a, &a) with a = [zero 1]
define void @f(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  ret void
}
