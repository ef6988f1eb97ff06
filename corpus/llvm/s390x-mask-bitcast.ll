; An integer that is cast to `<3 x i1>` is stored as a word, and read from the wrong end.
; target: s390x
; llc-flags: -O3 -mcpu=z15
; wrong-in: 19 22
; right-in:
; run: @f(0) == <false, false, false>
; run: @f(0) == <false, false, false>
define <3 x i1> @f(i3 %0) {
  %2 = bitcast i3 %0 to <3 x i1>
  ret <3 x i1> %2
}
