; `left` gives the allocas and the loads that a function has after the pass.

%phizz.ref = type { ptr }
%pair = type { %phizz.ref, %phizz.ref }

@one = global [2 x i64] [i64 0, i64 1]
@two = global [2 x i64] [i64 0, i64 2]

declare %phizz.ref @phizz.make(ptr)
declare i64 @phizz.read(%phizz.ref)
declare void @phizz.destroy(%phizz.ref)
declare void @phizz.destroy.pair(%pair)
declare void @phizz.end_borrow(%phizz.ref)
declare %phizz.ref @phizz.load_copy(ptr)
declare %pair @phizz.load_copy.pair(ptr)
declare %phizz.ref @phizz.load_borrow(ptr)
declare %phizz.ref @phizz.load_take(ptr)
declare void @phizz.destroy_at(%phizz.ref, ptr)
declare void @phizz.destroy_at.pair(%pair, ptr)

; Three stores, of which two meet first, and a path that skips the load.
; left: 0 allocas, 0 loads
; run: @several_stores(0, true) == 2
; run: @several_stores(0, false) == 0
; run: @several_stores(1, true) == 2
; run: @several_stores(2, true) == 2
; run: @several_stores(2, false) == 0
define i64 @several_stores(i8 %way, i1 %wanted) {
  %a = alloca %pair
  %first = call %phizz.ref @phizz.make(ptr @one)
  %second = call %phizz.ref @phizz.make(ptr @two)
  %half = insertvalue %pair poison, %phizz.ref %first, 0
  %both = insertvalue %pair %half, %phizz.ref %second, 1
  switch i8 %way, label %late [ i8 0, label %forked
                                i8 1, label %early ]
forked:
  store %pair %both, ptr %a
  br i1 %wanted, label %meet, label %join
early:
  store %pair %both, ptr %a
  br label %meet
meet:
  br label %join
late:
  store %pair %both, ptr %a
  br label %join
join:
  br i1 %wanted, label %use, label %done
use:
  %field = getelementptr %pair, ptr %a, i64 0, i32 1
  %r = call %phizz.ref @phizz.load_copy(ptr %field)
  %payload = call i64 @phizz.read(%phizz.ref %r)
  call void @phizz.destroy(%phizz.ref %r)
  br label %done
done:
  %result = phi i64 [ 0, %join ], [ %payload, %use ]
  call void @phizz.destroy_at.pair(%pair poison, ptr %a)
  ret i64 %result
}

; left: 0 allocas, 0 loads
; run: @whole_load_in_a_loop(3) == 3
define i8 @whole_load_in_a_loop(i8 %count) {
entry:
  %a = alloca %pair
  %field = getelementptr %pair, ptr %a, i64 0, i32 1
  %first = call %phizz.ref @phizz.make(ptr @one)
  %second = call %phizz.ref @phizz.make(ptr @two)
  store %phizz.ref %first, ptr %a
  store %phizz.ref %second, ptr %field
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %both = call %pair @phizz.load_copy.pair(ptr %a)
  call void @phizz.destroy.pair(%pair %both)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %count
  br i1 %more, label %loop, label %done
done:
  call void @phizz.destroy_at.pair(%pair poison, ptr %a)
  ret i8 %next
}

; Only the load that is not reborrowed goes.
; left: 1 allocas, 1 loads
; run: @borrows() == 1
define i64 @borrows() {
entry:
  %a = alloca %phizz.ref
  %r = call %phizz.ref @phizz.make(ptr @one)
  store %phizz.ref %r, ptr %a
  %plain = call %phizz.ref @phizz.load_borrow(ptr %a)
  %payload = call i64 @phizz.read(%phizz.ref %plain)
  call void @phizz.end_borrow(%phizz.ref %plain)
  %passed = call %phizz.ref @phizz.load_borrow(ptr %a)
  br label %next
next:
  %reborrow = phi %phizz.ref [ %passed, %entry ]
  call void @phizz.end_borrow(%phizz.ref %reborrow)
  call void @phizz.destroy_at(%phizz.ref poison, ptr %a)
  ret i64 %payload
}

; left: 1 allocas, 2 loads
; run: @after_a_conditional_take(true) == 0
; run: @after_a_conditional_take(false) == 1
define i64 @after_a_conditional_take(i1 %moved) {
  %a = alloca %phizz.ref
  %r = call %phizz.ref @phizz.make(ptr @one)
  store %phizz.ref %r, ptr %a
  br i1 %moved, label %move, label %join
move:
  %taken = call %phizz.ref @phizz.load_take(ptr %a)
  call void @phizz.destroy(%phizz.ref %taken)
  br label %join
join:
  br i1 %moved, label %gone, label %kept
gone:
  ret i64 0
kept:
  %copy = call %phizz.ref @phizz.load_copy(ptr %a)
  call void @phizz.destroy_at(%phizz.ref poison, ptr %a)
  %payload = call i64 @phizz.read(%phizz.ref %copy)
  call void @phizz.destroy(%phizz.ref %copy)
  ret i64 %payload
}

; left: 0 allocas, 0 loads
; run: @moved_twice(true) == 2
define i64 @moved_twice(i1 %holds) {
  %b = alloca %phizz.ref
  %a = alloca %phizz.ref
  %r = call %phizz.ref @phizz.make(ptr @two)
  store %phizz.ref %r, ptr %a
  %once = call %phizz.ref @phizz.load_take(ptr %a)
  store %phizz.ref %once, ptr %b
  br i1 %holds, label %next, label %never
never:
  unreachable
next:
  %twice = call %phizz.ref @phizz.load_take(ptr %b)
  %payload = call i64 @phizz.read(%phizz.ref %twice)
  call void @phizz.destroy(%phizz.ref %twice)
  ret i64 %payload
}

; The count must stay too high where the program leaves it so.
; left: 1 allocas, 0 loads
; run: @leaks_in_memory(true)
; run: @leaks_in_memory(false)
define void @leaks_in_memory(i1 %tidy) {
  %a = alloca %phizz.ref
  %r = call %phizz.ref @phizz.make(ptr @one)
  store %phizz.ref %r, ptr %a
  br i1 %tidy, label %destroy, label %done
destroy:
  call void @phizz.destroy_at(%phizz.ref poison, ptr %a)
  br label %done
done:
  ret void
}
