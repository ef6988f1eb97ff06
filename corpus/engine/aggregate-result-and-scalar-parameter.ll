; Flattening a signature gives the function new parameters, scalar ones included.
; run: @f(5) == {6, false}
; run: @f(-1) == {0, true}

define { i64, i1 } @f(i64 %x) {
  %sum = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %x, i64 1)
  ret { i64, i1 } %sum
}
