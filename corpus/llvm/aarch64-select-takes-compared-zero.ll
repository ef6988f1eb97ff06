; `nsz` on a comparison lets a `select` without it give the compared -0 in place of its +0.
; target: aarch64
; llc-flags: -O2
; wrong-in: 22
; right-in: 14 16 19
; run: @f(-0.0, 3.0) == 0.0
define double @f(double %x, double %other) {
  %differs = fcmp nsz une double %x, 0.0
  %r = select i1 %differs, double %other, double 0.0
  ret double %r
}
