; Under `nnan`, a `select` between two zeros becomes `minss` with its operands the wrong way round.
; target: x86-64
; llc-flags: -O2
; wrong-in: 14 16 19 22
; right-in:
; run: @f([float 1.0], -0.0)
define float @f(ptr %p, float %x) {
  %at_least = fcmp nnan uge float %x, 0.0
  %r = select i1 %at_least, float 0.0, float %x
  store float %r, ptr %p
  ret float %r
}
