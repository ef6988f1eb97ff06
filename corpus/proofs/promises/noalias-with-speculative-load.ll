; expect: open
; Optimisers add such loads, so a run in which the pointers are equal refutes nothing.

; run: @src(&a, &a) with a = [zero 1]
define void @src(ptr noalias %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  ret void
}

define void @tgt(ptr noalias %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  %early = load i8, ptr %q
  ret void
}
