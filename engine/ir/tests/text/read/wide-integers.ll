; prints itself
@wide = global { i129, <2 x i256> } { i129 -1, <2 x i256> <i256 7, i256 340282366920938463463374607431768211456> }, align 64

; run: @choose(-2, <1, -340282366920938463463374607431768211457>) == {5, <-1, 0>}
define { i1024, <2 x i130> } @choose(i200 %x, <2 x i130> %v) {
entry:
  %0 = call <2 x i130> @llvm.umin.v2i130(<2 x i130> %v, <2 x i130> <i130 -1, i130 -1>)
  switch i200 %x, label %end [
    i200 -1, label %end
    i200 -2, label %end
    i200 0, label %end
  ]
end:
  ret { i1024, <2 x i130> } { i1024 -3, <2 x i130> <i130 poison, i130 -4> }
}

declare <2 x i130> @llvm.umin.v2i130(<2 x i130>, <2 x i130>)
