; `llc` of LLVM 22, for gfx1030, returns 0 in every lane that passes through %inner. StructurizeCFG
; hoists the free `zext` out of %join, and drops the phi that chose it once %join had run.
; target: wave32
; llc-flags: -O2
; wrong-in: 22
; right-in: 13 14 15 16 19
; run: @f([i8 113], 0, 0) == 113
define i64 @f(ptr %p, i32 %b, i32 %c) {
entry:
  %x = load i8, ptr %p
  %enters = icmp sgt i8 %x, 0
  br i1 %enters, label %outer, label %skip
outer:
  %stops = icmp ne i32 %b, 0
  br i1 %stops, label %join, label %inner
inner:
  %leaves = icmp ne i32 %c, 0
  br i1 %leaves, label %leave, label %join
leave:
  ret i64 0
skip:
  br label %join
join:
  %r = zext i8 %x to i64
  ret i64 %r
}
