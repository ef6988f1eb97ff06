; run: @updates([i64 1, 2, 3, 4], 5) == 7
define i64 @updates(ptr %p, i64 %x) {
  %half = trunc i64 %x to i16
  %wide = zext i64 %x to i128
  %q = getelementptr i8, ptr %p, i32 18
  %r = getelementptr i8, ptr %p, i32 24
  %first = load atomic i64, ptr %r acquire, align 8
  atomicrmw nand ptr %q, i16 %half seq_cst
  atomicrmw min ptr %q, i16 %half monotonic
  atomicrmw sub ptr %p, i128 %wide release
  atomicrmw xchg ptr %q, i32 7 acquire, align 2
  fence seq_cst
  %pair = cmpxchg ptr %r, i64 %first, i64 7 acq_rel acquire
  %last = atomicrmw and ptr %r, i64 %x monotonic
  ret i64 %last
}

; run: @retries([i32 20]) == 20
define i32 @retries(ptr %p) {
entry:
  br label %again
again:
  %guess = phi i32 [ 0, %entry ], [ %old, %again ]
  %new = mul i32 %guess, 3
  %pair = cmpxchg weak ptr %p, i32 %guess, i32 %new seq_cst monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %is_done = extractvalue { i32, i1 } %pair, 1
  br i1 %is_done, label %done, label %again
done:
  ret i32 %old
}

; run: @tries_once([i8 1], 1)
define i1 @tries_once(ptr %p, i8 %x) {
  %pair = cmpxchg weak ptr %p, i8 %x, i8 9 monotonic monotonic
  %is_done = extractvalue { i8, i1 } %pair, 1
  ret i1 %is_done
}

declare void @fill(ptr, i32)

; run: @frames(3) == 3
define i8 @frames(i8 %count) personality ptr @__gxx_personality_v0 {
entry:
  %saved = call ptr @llvm.stacksave()
  %size = zext i8 %count to i32
  %more = add i32 %size, 1
  %bytes = alloca i8, i32 %more, align 32
  call void @llvm.memset(ptr %bytes, i8 %count, i32 %more, i1 false)
  invoke void @fill(ptr %bytes, i32 %size) to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  %end = getelementptr i8, ptr %bytes, i32 %size
  %last = load i8, ptr %end
  call void @llvm.stackrestore(ptr %saved)
  ret i8 %last
}
