; Seeds for the mutator's tests. Between them, each mutation has something to change.

define i1 @bound(i32 %x) {
  %s = add i32 %x, 1000
  %c = icmp ult i32 %s, 77
  ret i1 %c
}

define i32 @field(i32 %x, i32 %y) {
  %s = lshr i32 %x, 7
  %m = and i32 %s, 255
  %r = or i32 %m, %y
  ret i32 %r
}

define i16 @clamp(i16 %a, i16 %b) {
  %wa = sext i16 %a to i32
  %wb = sext i16 %b to i32
  %p = mul nsw i32 %wa, %wb
  %h = ashr i32 %p, 15
  %c = icmp sgt i32 %h, 32767
  %m = select i1 %c, i32 32767, i32 %h
  %r = trunc i32 %m to i16
  ret i16 %r
}

define <4 x i32> @lanes(<4 x i32> %a, <4 x i32> %b) {
  %s = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %r = shl <4 x i32> %s, <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i32> %r
}

define float @floats(float %x, <2 x float> %v) {
  %e = extractelement <2 x float> %v, i32 1
  %p = fmul float %x, 2.0
  %c = fcmp olt float %p, %e
  %r = select i1 %c, float %p, float %e
  ret float %r
}

define range(i8 0, 2) i8 @carry(i8 zeroext range(i8 0, 200) %a, i8 %b) memory(none) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 %b)
  %o = extractvalue { i8, i1 } %pair, 1
  %e = call i1 @llvm.expect.i1(i1 %o, i1 false)
  %r = zext i1 %e to i8
  ret i8 %r
}

define i64 @walk(ptr %p, i8 %n) {
entry:
  %slot = alloca i64
  store i64 3, ptr %slot
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i16, ptr %p, i8 %i
  %v = load i16, ptr %at, align 2
  %w = zext i16 %v to i64
  %old = load i64, ptr %slot
  %new = call i64 @llvm.fshl.i64(i64 %old, i64 %w, i64 9)
  store i64 %new, ptr %slot
  %next = add i8 %i, 1
  %few = and i8 %n, 7
  %more = icmp ult i8 %next, %few
  br i1 %more, label %loop, label %exit
exit:
  store i16 1, ptr %p, align 2
  ret i64 %new
}

define internal i32 @helper(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}

define i32 @forwards(i32 %x) {
  %y = xor i32 %x, 5
  %r = musttail call i32 @helper(i32 %y)
  ret i32 %r
}
