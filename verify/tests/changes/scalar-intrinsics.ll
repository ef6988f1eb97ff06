; expect: unknown unknown
; The prover lacks these intrinsics, although it has their types.

define i8 @fixed_point(i8 %a) {
  %r = call i8 @llvm.smul.fix.sat.i8(i8 %a, i8 2, i32 1)
  ret i8 %r
}

define i32 @next_length(i1 %any) {
  %r = call i32 @llvm.experimental.get.vector.length.i1(i1 %any, i32 4, i1 false)
  ret i32 %r
}

; after
define i8 @fixed_point(i8 %a) {
  ret i8 %a
}

define i32 @next_length(i1 %any) {
  %r = zext i1 %any to i32
  ret i32 %r
}
