; The unused status of an exclusive store of zero goes to `wzr`, which is also its data. That is unpredictable.
; target: aarch64
; llc-flags: -O2
; wrong-in: 19 22
; right-in: 14 16
; run: @f(&a, 3) == 3 with a = [i8 3]
define i8 @f(ptr %p, i8 %expected) {
  %pair = cmpxchg weak ptr %p, i8 %expected, i8 0 monotonic monotonic, align 1
  %r = extractvalue { i8, i1 } %pair, 0
  ret i8 %r
}
