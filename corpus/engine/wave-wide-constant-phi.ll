; A phi that is one constant on every path is replaced by it, and still needs both registers.

; target: wave32
; run: @f(0, 1) == 4294967298
; run: @f(3, 2) == 4294967299
define i64 @f(i8 %count, i64 %x) {
entry:
  %none = icmp eq i8 %count, 0
  br i1 %none, label %join, label %other
other:
  %same = inttoptr i64 4294967297 to ptr
  %bits = ptrtoint ptr %same to i64
  br label %join
join:
  %constant = phi i64 [ 4294967297, %entry ], [ %bits, %other ]
  %sum = add i64 %constant, %x
  ret i64 %sum
}
