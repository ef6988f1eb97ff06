; Each case is read by itself, after these declarations. A line that must be rejected says why.
%phizz.ref = type { ptr }
%pair = type { %phizz.ref, %phizz.ref }
declare i64 @phizz.read(%phizz.ref)
declare %phizz.ref @phizz.copy(%phizz.ref)
declare %phizz.ref @phizz.borrow(%phizz.ref)
declare %pair @phizz.borrow.pair(%pair)
declare void @phizz.end_borrow(%phizz.ref)
declare void @phizz.end_borrow.pair(%pair)
declare void @phizz.destroy(%phizz.ref)

; case: a leak
define void @f(%phizz.ref %r) {
  %c = call %phizz.ref @phizz.copy(%phizz.ref %r) ; error: an owned value leaks
  call void @phizz.destroy(%phizz.ref %r)
  ret void
}

; case: a parameter that leaks
define void @f(%phizz.ref %r) { ; error: an owned value leaks
  ret void
}

; case: a double consume
define %phizz.ref @f(%phizz.ref %r, ptr %p) {
  store %phizz.ref %r, ptr %p
  ret %phizz.ref %r ; error: an owned value is consumed twice
}

; case: a use after a consume
define i64 @f(%phizz.ref %r) {
  call void @phizz.destroy(%phizz.ref %r)
  %x = call i64 @phizz.read(%phizz.ref %r) ; error: an owned value is used after it is consumed
  ret i64 %x
}

; case: a field extracted at the load, after the store has consumed the aggregate
define %phizz.ref @f(%pair %both, ptr %p) {
  store %pair %both, ptr %p
  %b = call %pair @phizz.borrow.pair(%pair %both) ; error: an owned value is used after it is consumed
  %field = extractvalue %pair %b, 1
  %c = call %phizz.ref @phizz.copy(%phizz.ref %field)
  call void @phizz.end_borrow.pair(%pair %b)
  ret %phizz.ref %c
}

; case: the same field extracted at the store
define %phizz.ref @f(%pair %both, ptr %p) {
  %b = call %pair @phizz.borrow.pair(%pair %both)
  %field = extractvalue %pair %b, 1
  %c = call %phizz.ref @phizz.copy(%phizz.ref %field)
  call void @phizz.end_borrow.pair(%pair %b)
  store %pair %both, ptr %p
  ret %phizz.ref %c
}

; case: a field that outlives its borrow
define %phizz.ref @f(%pair %both, ptr %p) {
  %b = call %pair @phizz.borrow.pair(%pair %both)
  %field = extractvalue %pair %b, 1
  call void @phizz.end_borrow.pair(%pair %b)
  %c = call %phizz.ref @phizz.copy(%phizz.ref %field) ; error: a borrowed value is used after its borrow ends
  store %pair %both, ptr %p
  ret %phizz.ref %c
}

; case: a borrow that outlives its owner
define void @f(%phizz.ref %r) {
  %b = call %phizz.ref @phizz.borrow(%phizz.ref %r)
  call void @phizz.destroy(%phizz.ref %r) ; error: a borrow outlives its owner
  call void @phizz.end_borrow(%phizz.ref %b)
  ret void
}

; case: a reborrow that outlives one of its owners
define %phizz.ref @f(%phizz.ref %r, %phizz.ref %s, i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = call %phizz.ref @phizz.borrow(%phizz.ref %r)
  br label %join
right:
  %b = call %phizz.ref @phizz.borrow(%phizz.ref %s)
  br label %join
join:
  %either = phi %phizz.ref [ %a, %left ], [ %b, %right ]
  call void @phizz.destroy(%phizz.ref %s) ; error: a borrow outlives its owner
  call void @phizz.end_borrow(%phizz.ref %either)
  ret %phizz.ref %r
}

; case: an owner and its borrow that go round a loop together
define %phizz.ref @f(%phizz.ref %r, i1 %c) {
entry:
  %b = call %phizz.ref @phizz.borrow(%phizz.ref %r)
  br label %loop
loop:
  %reborrow = phi %phizz.ref [ %b, %entry ], [ %reborrow, %loop ]
  %owner = phi %phizz.ref [ %r, %entry ], [ %owner, %loop ]
  br i1 %c, label %loop, label %done
done:
  call void @phizz.end_borrow(%phizz.ref %reborrow)
  ret %phizz.ref %owner
}

; case: a consume in each iteration
define void @f(%phizz.ref %r, i1 %c) { ; error: consumed on only some of the paths that meet
  br label %loop
loop:
  call void @phizz.destroy(%phizz.ref %r)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; case: a path that never returns may leak
define %phizz.ref @f(%phizz.ref %r, i1 %c) {
  br i1 %c, label %done, label %never
never:
  unreachable
done:
  ret %phizz.ref %r
}

; case: a consumed borrow
define %phizz.ref @f(%phizz.ref %r) {
  %b = call %phizz.ref @phizz.borrow(%phizz.ref %r)
  ret %phizz.ref %b ; error: a borrowed value is consumed
}

; case: an aggregate that lacks a reference
define %pair @f(%phizz.ref %r) {
  %half = insertvalue %pair poison, %phizz.ref %r, 0
  ret %pair %half ; error: missing from its aggregate
}

; case: a member that is overwritten
define %pair @f(%pair %both, %phizz.ref %r) {
  %new = insertvalue %pair %both, %phizz.ref %r, 0 ; error: once each, in order
  ret %pair %new
}

; case: half of an owned aggregate
define %phizz.ref @f(%pair %both) {
  %r = extractvalue %pair %both, 0 ; error: the other references of an owned aggregate leak
  ret %phizz.ref %r
}

; case: a plain load
define %phizz.ref @f(ptr %p) {
  %r = load %phizz.ref, ptr %p ; error: must copy, borrow or take
  ret %phizz.ref %r
}
