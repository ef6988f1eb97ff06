; run: @equal([i8 1], [i8 1]) == 0
; run: @equal([i8 1], null) == 0
; run: @equal(&a+1, &a+1) with a = [i8 1]
; gives: 0x1 under 0x1;
; One past the end may be the start of the other.
; run: @equal(&a+16, &b) with a = [i64 1, 2], b = [i8 1]
; gives: under 0x0;
define i1 @equal(ptr %p, ptr %q) {
  %r = icmp eq ptr %p, %q
  ret i1 %r
}

; run: @below(&a, &a+1) with a = [i8 1]
; gives: 0x1 under 0x1;
; run: @below([i8 1], [i8 1])
; gives: under 0x0;
define i1 @below(ptr %p, ptr %q) {
  %r = icmp ult ptr %p, %q
  ret i1 %r
}

; run: @distance(&a, &a+3) with a = [i32 1]
; gives: 0xfffffffd under 0xffffffff;
; run: @distance(&a+3, &b) with a = [i32 1], b = [i32 1]
; gives: 0x3 under 0xf;
define i32 @distance(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i32
  %b = ptrtoint ptr %q to i32
  %r = sub i32 %a, %b
  ret i32 %r
}

; run: @round_down(&a+3) with a = [i8 1, 2, 3, 4]
; gives: 0x3 under 0xff;
define i8 @round_down(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %b = and i64 %a, -2
  %q = inttoptr i64 %b to ptr
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @number(100, -7) == 86
define i64 @number(i64 %a, i8 %i) {
  %p = inttoptr i64 %a to ptr
  %q = getelementptr i16, ptr %p, i8 %i
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}

; run: @inbounds([i16 1], 2)
; gives: offset: 2
; run: @inbounds([i16 1], 3)
; gives: Poison
; run: @inbounds(null, 0) == 0
; run: @inbounds(null, 1)
; gives: Poison
define ptr @inbounds(ptr %p, i64 %i) {
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  ret ptr %q
}

; run: @forwards(&a+1, -1) with a = [i16 1]
; gives: Poison
define ptr @forwards(ptr %p, i64 %i) {
  %q = getelementptr nuw i8, ptr %p, i64 %i
  ret ptr %q
}

; run: @link([i64 0])
; gives: under [0, 0, 0, 0, 0, 0, 0, 0] with [(0, Address { object: Buffer(buffer0), offset: 0 })]
define void @link(ptr %p) {
  store ptr %p, ptr %p
  ret void
}

@shared = addrspace(3) global i8 4
@to_shared = constant ptr addrspacecast (ptr addrspace(3) @shared to ptr)

; run: @other_space(null)
; gives: Unmodelled(AddressSpace)
define i1 @other_space(ptr addrspace(256) %p) {
  %r = icmp eq ptr addrspace(256) %p, null
  ret i1 %r
}

; On a CPU most spaces are other names for the default one.
; run: @calls_into_other_space() == 4
define i8 @calls_into_other_space() {
  %r = call i8 @reads_shared()
  ret i8 %r
}

define i8 @reads_shared() {
  %r = load i8, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  ret i8 %r
}

; run: @through_table() == 4
define i8 @through_table() {
  %p = load ptr, ptr @to_shared
  %r = load i8, ptr %p
  ret i8 %r
}
