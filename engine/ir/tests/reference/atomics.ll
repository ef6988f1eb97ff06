; Atomic instructions in one thread. Each function gives what memory held, and then what it holds.

; run: @xchg([i8 5], 9) == {5, 9}
define { i8, i8 } @xchg(ptr %p, i8 %x) {
  %old = atomicrmw xchg ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @add([i8 250], 9) == {250, 3}
define { i8, i8 } @add(ptr %p, i8 %x) {
  %old = atomicrmw add ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @sub([i8 5], 9) == {5, 252}
define { i8, i8 } @sub(ptr %p, i8 %x) {
  %old = atomicrmw sub ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @and([i8 12], 10) == {12, 8}
define { i8, i8 } @and(ptr %p, i8 %x) {
  %old = atomicrmw and ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @nand([i8 12], 10) == {12, 247}
define { i8, i8 } @nand(ptr %p, i8 %x) {
  %old = atomicrmw nand ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @or([i8 12], 10) == {12, 14}
define { i8, i8 } @or(ptr %p, i8 %x) {
  %old = atomicrmw or ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @xor([i8 12], 10) == {12, 6}
define { i8, i8 } @xor(ptr %p, i8 %x) {
  %old = atomicrmw xor ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @max([i8 200], 9) == {200, 9}
define { i8, i8 } @max(ptr %p, i8 %x) {
  %old = atomicrmw max ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @min([i8 200], 9) == {200, 200}
define { i8, i8 } @min(ptr %p, i8 %x) {
  %old = atomicrmw min ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @umax([i8 200], 9) == {200, 200}
define { i8, i8 } @umax(ptr %p, i8 %x) {
  %old = atomicrmw umax ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @umin([i8 200], 9) == {200, 9}
define { i8, i8 } @umin(ptr %p, i8 %x) {
  %old = atomicrmw umin ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @uinc_wrap([i8 8], 9) == {8, 9}
; run: @uinc_wrap([i8 9], 9) == {9, 0}
; run: @uinc_wrap([i8 10], 9) == {10, 0}
define { i8, i8 } @uinc_wrap(ptr %p, i8 %x) {
  %old = atomicrmw uinc_wrap ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @udec_wrap([i8 0], 9) == {0, 9}
; run: @udec_wrap([i8 10], 9) == {10, 9}
; run: @udec_wrap([i8 9], 9) == {9, 8}
define { i8, i8 } @udec_wrap(ptr %p, i8 %x) {
  %old = atomicrmw udec_wrap ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @usub_cond([i8 9], 9) == {9, 0}
; run: @usub_cond([i8 8], 9) == {8, 8}
define { i8, i8 } @usub_cond(ptr %p, i8 %x) {
  %old = atomicrmw usub_cond ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

; run: @usub_sat([i8 10], 9) == {10, 1}
; run: @usub_sat([i8 8], 9) == {8, 0}
define { i8, i8 } @usub_sat(ptr %p, i8 %x) {
  %old = atomicrmw usub_sat ptr %p, i8 %x seq_cst
  %r = call { i8, i8 } @both(i8 %old, ptr %p)
  ret { i8, i8 } %r
}

define { i8, i8 } @both(i8 %old, ptr %p) {
  fence syncscope("singlethread") acquire
  %new = load atomic i8, ptr %p unordered, align 1
  %a = insertvalue { i8, i8 } poison, i8 %old, 0
  %b = insertvalue { i8, i8 } %a, i8 %new, 1
  ret { i8, i8 } %b
}

; run: @wide([zero 32, align 32]) == 0xffffffffffffffff
define i64 @wide(ptr %p) {
  atomicrmw nand ptr %p, i256 1 monotonic
  %new = load i256, ptr %p
  %high = lshr i256 %new, 192
  %r = trunc i256 %high to i64
  ret i64 %r
}

; run: @lanes([float 1.5, 2.0]) == 6.0
define float @lanes(ptr %p) {
  atomicrmw fadd ptr %p, <2 x float> <float 1.0, float 4.0> acquire
  %new = load atomic <2 x float>, ptr %p acquire, align 8
  %r = extractelement <2 x float> %new, i32 1
  ret float %r
}

; run: @least([float 1.5], nan) == 1.5
; run: @least([float 0.0], -0.0)
; gives: 0x0 under 0x7fffffff
define float @least(ptr %p, float %x) {
  atomicrmw fmin ptr %p, float %x monotonic
  %r = load float, ptr %p
  ret float %r
}

; run: @exchange([i8 5], 5) == {1, 7}
; run: @exchange([i8 5], 6) == {0, 5}
; run: @exchange([i8 5], poison)
; gives: Open(Branch)
define { i8, i8 } @exchange(ptr %p, i8 %expected) {
  %pair = cmpxchg ptr %p, i8 %expected, i8 7 acq_rel monotonic
  %done = extractvalue { i8, i1 } %pair, 1
  %flag = zext i1 %done to i8
  %r = call { i8, i8 } @both(i8 %flag, ptr %p)
  ret { i8, i8 } %r
}

; run: @weak([i8 5], 6) == 0
; run: @weak([i8 5], 5)
; gives: 0x0 under 0x0;[0] under [f0] with [];at 0: 0x5 or 0xa;
define i1 @weak(ptr %p, i8 %expected) {
  %pair = cmpxchg weak ptr %p, i8 %expected, i8 10 seq_cst seq_cst
  %done = extractvalue { i8, i1 } %pair, 1
  ret i1 %done
}

; A spurious failure changes nothing here, unless the tries are few.
; run: @retried([i8 5], 100) == 10
; run: @retried([i8 5], 5)
; gives: Open(Choice)
define i8 @retried(ptr %p, i8 %most) {
entry:
  br label %again
again:
  %tries = phi i8 [ 0, %entry ], [ %more, %again ]
  %guess = phi i8 [ 0, %entry ], [ %old, %again ]
  %double = shl i8 %guess, 1
  %pair = cmpxchg weak ptr %p, i8 %guess, i8 %double release monotonic
  %old = extractvalue { i8, i1 } %pair, 0
  %done = extractvalue { i8, i1 } %pair, 1
  %more = add i8 %tries, 1
  %tired = icmp eq i8 %more, %most
  %stop = or i1 %done, %tired
  br i1 %stop, label %exit, label %again
exit:
  %r = load i8, ptr %p
  ret i8 %r
}

@table = constant i128 1, align 16

; run: @failed_on_constant()
; gives: Undefined(ReadOnly)
define void @failed_on_constant() {
  cmpxchg ptr @table, i8 9, i8 0 monotonic monotonic
  ret void
}

; run: @wide_constant()
; gives: Unmodelled(AtomicConstant)
define void @wide_constant() {
  load atomic i128, ptr @table monotonic, align 16
  ret void
}

; The alignment that is left out is the size.
; run: @misaligned(&a+4) with a = [zero 16]
; gives: Undefined(Misaligned)
define void @misaligned(ptr %p) {
  atomicrmw or ptr %p, i64 1 monotonic
  ret void
}

; run: @quiet([i8 1], false) == 1
; run: @quiet([i8 1], true)
; gives: Undefined(Promise("nosync"))
define i8 @quiet(ptr %p, i1 %publishes) nosync {
  %own = alloca i8
  store atomic i8 0, ptr %own seq_cst, align 1
  %target = select i1 %publishes, ptr %p, ptr %own
  store atomic i8 2, ptr %target release, align 1
  %r = load atomic i8, ptr %p monotonic, align 1
  ret i8 %r
}

; run: @elements([c"abcdefgh"], 4) == 97
; run: @elements([c"abcdefgh"], 3)
; gives: Undefined(PartialElement)
define i8 @elements(ptr %p, i32 %n) {
  %q = getelementptr i8, ptr %p, i32 4
  call void @llvm.memcpy.element.unordered.atomic(ptr align 2 %q, ptr align 2 %p, i32 %n, i32 2)
  call void @llvm.memset.element.unordered.atomic(ptr align 4 %p, i8 0, i32 4, i32 4)
  %r = load i8, ptr %q
  ret i8 %r
}
