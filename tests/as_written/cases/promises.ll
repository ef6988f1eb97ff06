; What an optimiser adds must hold. What phizz cannot judge is no pass.
; expect: 0 --target x86-64 --compiler opt-22 -- -O2
; expect: 0 | s/ptr %q\)/ptr writeonly captures(none) %q) memory(argmem: readwrite)/
; expect: 1 | s/define i32/define range(i32 0, 1) i32/
; expect: 1 | s/ptr %p,/ptr noalias %p,/;s/load i32, ptr noalias/load i32, ptr/
; expect: 1 | s/ptr %q\)/ptr readonly %q)/
; expect: 1 | s/ptr %q\)/ptr %q) memory(read)/
; expect: 1 | s/ptr %q\)/ptr %q) noreturn/
; expect: 1 | s/ptr %q\)/ptr dereferenceable(4096) %q)/
; expect: 1 | s/ptr %q\)/ptr dead_on_return %q)/
; expect: 1 | s/(load.*)align 4/\1align 64/
; expect: 1 | s/(load.*)/\1, !range !{i32 0, i32 1}/
; expect: 3 | s/(load.*)/\1, !invariant.load !{}/
; expect: 3 | s/(load.*)/\1, !never.heard.of !{}/
; expect: 3 | s/ptr %q\)/ptr %q) speculatable/
; expect: 3 | s/^  ret i32 .*/  br label %spin\nspin:\n  br label %spin/
; run: @f([i32 5], [i32 0]) == 5
; run: @f(&a, &a) == 5 with a = [i32 5]
define i32 @f(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 1, ptr %q
  ret i32 %x
}
