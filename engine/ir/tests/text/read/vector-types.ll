; prints itself
@a = global i32 0, align 4
@addresses = global <3 x ptr> <ptr @a, ptr null, ptr getelementptr (i8, ptr @a, i64 2)>, align 32

; run: @pointers(<&a, null>, <1, poison>) with a = [zero 8]
define <2 x i1> @pointers(<2 x ptr> align 4 %p, <2 x i16> %i) {
  %1 = getelementptr inbounds { i8, [4 x i32] }, <2 x ptr> %p, i64 0, <2 x i32> <i32 1, i32 1>, <2 x i16> %i
  %2 = getelementptr i32, ptr @a, <2 x i16> %i
  %3 = ptrtoint <2 x ptr> %1 to <2 x i64>
  %4 = xor <2 x i64> %3, <i64 ptrtoint (ptr @a to i64), i64 1>
  %5 = inttoptr <2 x i64> %4 to <2 x ptr>
  %6 = icmp ult <2 x ptr> %5, <ptr @a, ptr @addresses>
  ret <2 x i1> %6
}

define ptr @memory(<vscale x 3 x i7> %v, <vscale x 16 x i1> %m, i1 %c) {
  %1 = alloca { <vscale x 3 x i7>, <vscale x 3 x i7> }, align 8
  %2 = getelementptr <vscale x 3 x i7>, ptr %1, i64 1
  store <vscale x 16 x i1> %m, ptr %2, align 2
  %3 = load { <vscale x 3 x i7>, <vscale x 3 x i7> }, ptr %1, align 4
  %4 = bitcast <vscale x 16 x i1> %m to <vscale x 2 x i8>
  %5 = load [2 x <1024 x i1>], ptr %1, align 1
  %6 = select i1 %c, [2 x <1024 x i1>] %5, [2 x <1024 x i1>] zeroinitializer
  %7 = freeze [2 x <1024 x i1>] %6
  %8 = getelementptr [2 x <4 x float>], ptr %1, i64 0, i64 1, i64 2
  ret ptr %8
}
