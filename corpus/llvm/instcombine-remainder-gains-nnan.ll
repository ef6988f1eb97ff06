; `fmod` of a value that is not infinite becomes an `frem nnan`, although the value may be a NaN.
; target: x86-64
; opt-flags: -passes=instcombine
; wrong-in: 22
; right-in: 14 16 19
; run: @f(nan)
define float @f(float nofpclass(inf) %x) {
  %r = call float @fmodf(float %x, float 3.0)
  ret float %r
}

declare float @fmodf(float, float)
