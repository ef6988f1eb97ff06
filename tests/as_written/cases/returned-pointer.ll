; expect: 0 | p;d
; expect: 1 | s/ret ptr %.*/ret ptr null/
; expect: 1 | s/define ptr/define nonnull ptr/
; expect: 1 | s/ptr %p, i1/ptr captures(none) %p, i1/
; expect: 1 | s/ptr %p, i1/ptr returned %p, i1/
; run: @f(&a, true) with a = [zero 8]
; run: @f(&a, false) with a = [zero 8]
define ptr @f(ptr %p, i1 %c) {
  %r = select i1 %c, ptr %p, ptr null
  ret ptr %r
}
