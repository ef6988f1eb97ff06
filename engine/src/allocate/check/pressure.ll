define i64 @g(i64 %x, i64 %y) {
  ret i64 %y
}

define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, ptr %p, ptr %q) {
entry:
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 96, i1 false)
  %e = load i64, ptr %q
  %called = call i64 @g(i64 %e, i64 77)
  br label %loop
loop:
  %x = phi i64 [ %a, %entry ], [ %y, %loop ]
  %y = phi i64 [ %b, %entry ], [ %x, %loop ]
  %i = phi i64 [ 9, %entry ], [ %next, %loop ]
  %next = sub i64 %i, %x
  %again = icmp ult i64 %next, %y
  br i1 %again, label %loop, label %exit
exit:
  %quotient = udiv i64 %next, %c
  store i64 %quotient, ptr %p
  %sum = add i64 %called, %d
  %result = xor i64 %sum, %e
  ret i64 %result
}
