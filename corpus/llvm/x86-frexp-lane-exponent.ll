; `frexp` of a vector gives a lane the wrong exponent.
; target: x86-64
; llc-flags: -O0
; wrong-in: 22
; right-in:
; run: @f(<0.0, 1.0>) == <0, 1>
define <2 x i32> @f(<2 x double> %x) {
  %parts = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %x)
  %r = extractvalue { <2 x double>, <2 x i32> } %parts, 1
  ret <2 x i32> %r
}

declare { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double>)
