; expect: wrong
; A misaligned pointer becomes poison, which may not be passed as `dereferenceable`.

define void @src(ptr dereferenceable(4) %p) {
  ret void
}

define void @tgt(ptr align 16 dereferenceable(4) %p) {
  ret void
}
