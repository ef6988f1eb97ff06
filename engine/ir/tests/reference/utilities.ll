; Dynamic allocas, `invoke`, and the small intrinsics.

; run: @last(3, 2) == 7
; run: @last(3, 3)
; gives: OutOfBounds
; run: @last(200, 199) == 7
; run: @last(poison, 0)
; gives: Undefined(Length)
define i16 @last(i8 %count, i32 %index) {
  %p = alloca i16, i8 %count
  %q = getelementptr i16, ptr %p, i32 %index
  store i16 7, ptr %q
  %r = load i16, ptr %q
  ret i16 %r
}

; run: @huge(-1)
; gives: Limit(Memory)
define void @huge(i64 %count) {
  %p = alloca i64, i64 %count
  ret void
}

; run: @restored(false) == 1
; run: @restored(true)
; gives: Undefined(Dead)
define i8 @restored(i1 %late) {
  %slot = alloca ptr
  %early = alloca i8, i1 true
  %saved = call ptr @llvm.stacksave()
  store ptr %saved, ptr %slot
  %count = zext i1 true to i8
  %inner = alloca i8, i8 %count
  %again = load ptr, ptr %slot
  call void @llvm.stackrestore(ptr %again)
  call void @llvm.stackrestore(ptr %saved)
  %p = select i1 %late, ptr %inner, ptr %early
  store i8 1, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}

; run: @restores_for_caller()
; gives: Open(Address)
define void @restores_for_caller() {
  %saved = call ptr @llvm.stacksave()
  call void @restore(ptr %saved)
  ret void
}

define void @restore(ptr %saved) {
  call void @llvm.stackrestore(ptr %saved)
  ret void
}

; run: @invokes(2) == 7
define i16 @invokes(i32 %index) personality ptr @__gxx_personality_v0 {
entry:
  %r = invoke i16 @last(i8 3, i32 %index) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  %s = phi i16 [ %r, %entry ], [ 0, %pad ]
  ret i16 %s
}

; run: @masked(&a+7, -4) == 5 with a = [i8 1, 2, 3, 4, 5, 6, 7, 8]
; run: @masked(&a+7, -64) with a = [zero 8]
; gives: Open(Address)
define i8 @masked(ptr %p, iptr %mask) {
  %q = call ptr @llvm.ptrmask(ptr %p, iptr %mask)
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @distance(&a+7, &a+2) == 5 with a = [zero 8]
define iptr @distance(ptr %p, ptr %q) {
  %a = ptrtoaddr ptr %p to iptr
  %b = ptrtoaddr ptr %q to iptr
  %r = sub iptr %a, %b
  ret iptr %r
}

; run: @without_provenance([i8 1])
; gives: Unmodelled(Provenance)
define i8 @without_provenance(ptr %p) {
  %a = ptrtoaddr ptr %p to iptr
  %q = inttoptr iptr %a to ptr
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @sizes([zero 5])
; gives: 0x0 under 0xf8;0x0 under 0x0;
define { i8, i8 } @sizes(ptr %p) {
  %least = call i8 @llvm.objectsize(ptr %p, i1 true, i1 false, i1 false)
  %most = call i8 @llvm.objectsize(ptr %p, i1 false, i1 false, i1 false)
  %a = insertvalue { i8, i8 } poison, i8 %least, 0
  %b = insertvalue { i8, i8 } %a, i8 %most, 1
  ret { i8, i8 } %b
}

; run: @literal() == 1
define i1 @literal() {
  %r = call i1 @llvm.is.constant(i8 3)
  ret i1 %r
}

; The two ways agree only on 2, and one is undefined on 0.
; run: @either_way(2) == 2
; run: @either_way(3)
; gives: Open(Choice)
; run: @either_way(0)
; gives: Open(Choice)
define i8 @either_way(i8 %x) {
  %known = call i1 @llvm.is.constant(i8 %x)
  br i1 %known, label %quick, label %slow
quick:
  ret i8 %x
slow:
  %r = udiv i8 4, %x
  ret i8 %r
}

; run: @carryless(<5, 12>, <6, 11>) == <14, 4>
define <2 x i4> @carryless(<2 x i4> %a, <2 x i4> %b) {
  %r = call <2 x i4> @llvm.clmul(<2 x i4> %a, <2 x i4> %b)
  ret <2 x i4> %r
}

; run: @pattern([i16 1, 2, 3], 2) == [9, 3]
; run: @pattern([i16 1, 2, 3], -1)
; gives: OutOfBounds
define [2 x i16] @pattern(ptr %p, i64 %count) {
  call void @llvm.experimental.memset.pattern(ptr %p, i16 9, i64 %count, i1 false)
  %q = getelementptr i16, ptr %p, i32 1
  %r = load [2 x i16], ptr %q
  ret [2 x i16] %r
}

; run: @invariant([i8 1], [i8 2]) == 3
; run: @invariant(&a, &a) with a = [i8 1]
; gives: Unmodelled(Aliasing)
define i8 @invariant(ptr %p, ptr %other) {
  store i8 3, ptr %p
  %start = call ptr @llvm.invariant.start(i64 1, ptr %p)
  call void @llvm.sideeffect()
  store i8 4, ptr %other
  %same = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %r = load i8, ptr %same
  call void @llvm.invariant.end(ptr %start, i64 1, ptr %p)
  ret i8 %r
}
