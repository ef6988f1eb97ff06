; `copysign` takes the wrong bit for the sign of an extended `bfloat`.
; target: riscv64
; llc-flags: -O0
; wrong-in: 19 22
; right-in:
; run: @f(-93, 2.0) == -2.0
define double @f(i16 %bits, double %x) {
  %masked = and i16 %bits, -32257
  %short = bitcast i16 %masked to bfloat
  %sign = fpext bfloat %short to double
  %r = call double @llvm.copysign.f64(double %x, double %sign)
  ret double %r
}

declare double @llvm.copysign.f64(double, double)
