; run: @add_nsw(126, 1) == 127
; run: @add_nsw(127, 1)
; gives: Poison
define i8 @add_nsw(i8 %a, i8 %b) {
  %r = add nsw i8 %a, %b
  ret i8 %r
}

; run: @shift(99) == 0x8000000000000000000000000
; run: @shift(100)
; gives: Poison
define i100 @shift(i100 %n) {
  %r = shl i100 1, %n
  ret i100 %r
}

; run: @remainder(-7, 2) == -1
; run: @remainder(-128, -1)
; gives: Undefined(Division)
; run: @remainder(1, 0)
; gives: Undefined(Division)
define i8 @remainder(i8 %a, i8 %b) {
  %r = srem i8 %a, %b
  ret i8 %r
}

; run: @masked(0) == 5
; run: @masked(1)
; gives: Poison
define i8 @masked(i1 %c) {
  %r = select i1 %c, i8 poison, i8 5
  ret i8 %r
}

; run: @frozen()
; gives: 0x0 under 0xf0;
define i8 @frozen() {
  %f = freeze i8 poison
  %r = and i8 %f, 15
  ret i8 %r
}

; run: @either()
; gives: 0x4 under 0xfc;
define i8 @either() {
  %r = select i1 undef, i8 5, i8 6
  ret i8 %r
}

; run: @branch(0)
; gives: Undefined(Branch)
; run: @branch(1)
; gives: Open(Branch)
define void @branch(i1 %c) {
  %d = select i1 %c, i1 undef, i1 poison
  br i1 %d, label %end, label %end
end:
  ret void
}

; run: @promise(1) == 255
; run: @promise(0)
; gives: Undefined(Noundef)
define noundef i8 @promise(i8 %a) {
  %r = sub nuw i8 %a, 1
  %s = xor i8 %r, -1
  ret i8 %s
}

; run: @swap(1) == 1
; run: @swap(2) == 2
; run: @swap(0)
; gives: Limit(Steps)
define i8 @swap(i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i8 [ 1, %entry ], [ %b, %loop ]
  %b = phi i8 [ 2, %entry ], [ %a, %loop ]
  %i = phi i32 [ %n, %entry ], [ %j, %loop ]
  %j = sub i32 %i, 1
  %done = icmp eq i32 %j, 0
  br i1 %done, label %end, label %loop
end:
  ret i8 %a
}

; run: @bottomless()
; gives: Limit(CallDepth)
define void @bottomless() {
  call void @bottomless()
  ret void
}
