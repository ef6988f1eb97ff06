; Only the inputs that reach an opaque instruction stop.
; run: @guarded(0) == 0
; run: @guarded(1)
; gives: Unmodelled(Opaque)
; run: @guarded(2)
; gives: Unmodelled(Opaque)
define i64 @guarded(i8 %way) {
  switch i8 %way, label %plain [i8 1, label %assembly  i8 2, label %intrinsic]
plain:
  ret i64 0
assembly:
  %a = call i64 asm "rdtsc", "=A"()
  ret i64 %a
intrinsic:
  %b = call i64 @llvm.readcyclecounter()
  ret i64 %b
}

; run: @tied(3, <4, 5>) == 8
define i32 @tied(i32 %x, <2 x i32> %v) {
  %both = call { <2 x i32>, i32, i32 } asm "# $0; ud2\0A nop ; /* $1 */ nop", "=x,=r,=&r,2,0,~{memory}"(i32 %x, <2 x i32> %v)
  %w = extractvalue { <2 x i32>, i32, i32 } %both, 0
  %y = extractvalue { <2 x i32>, i32, i32 } %both, 2
  %lane = extractelement <2 x i32> %w, i32 1
  %r = add i32 %lane, %y
  ret i32 %r
}

; run: @untied(1)
; gives: 0x0 under 0xf0
define i8 @untied(i8 %x) {
  %y = call i8 asm "", "=r,r"(i8 %x)
  %r = and i8 %y, 15
  ret i8 %r
}

; run: @barrier([i8 6]) == 6
define i8 @barrier(ptr %p) {
  %q = call ptr asm sideeffect "", "=r,0,*m,~{memory}"(ptr %p, ptr elementtype(i8) %p)
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @after_a_comment()
; gives: Unmodelled(Opaque)
define void @after_a_comment() {
  call void asm sideeffect "# note\0Aud2", ""()
  ret void
}

; run: @starts_like_nop()
; gives: Unmodelled(Opaque)
define void @starts_like_nop() {
  call void asm sideeffect "nop; nopw (%rax)", ""()
  ret void
}

; The compiler stores the register after the assembly.
; run: @indirect_output([i8 6])
; gives: Unmodelled(Opaque)
define void @indirect_output(ptr %p) {
  call void asm sideeffect "", "=*r"(ptr elementtype(i8) %p)
  ret void
}

; run: @pushes_nothing()
; gives: Unmodelled(Opaque)
define double @pushes_nothing() {
  %r = call double asm "", "={st}"()
  ret double %r
}
