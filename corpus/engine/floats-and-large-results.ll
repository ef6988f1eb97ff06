; Floats move in vector registers, across calls, through phis and on the stack. A result that has
; too many leaves for the registers comes back through memory.
; registers: 4

%many = type { [9 x i16], double, float }

define internal %many @gather(i16 %a, double %d0, double %d1, double %d2, double %d3, double %d4, double %d5, double %d6, double %d7, double %d8, float %f, i1 %c) noinline {
  %d = select i1 %c, double %d8, double %d3
  %first = insertvalue %many zeroinitializer, i16 %a, 0, 7
  %second = insertvalue %many %first, double %d, 1
  %third = insertvalue %many %second, float %f, 2
  ret %many %third
}

define i64 @f(i64 %x, i64 %y, i32 %z, i16 %a, i1 %c, ptr %out) {
entry:
  %dx = bitcast i64 %x to double
  %dy = bitcast i64 %y to double
  %fz = bitcast i32 %z to float
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = phi double [ %dx, %entry ], [ %q, %loop ]
  %q = phi double [ %dy, %entry ], [ %r, %loop ]
  %r = phi double [ 1.5, %entry ], [ %p, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  %all = call %many @gather(i16 %a, double %p, double %q, double %r, double %q, double %p, double %p, double %q, double %r, double %r, float %fz, i1 %c)
  store %many %all, ptr %out
  %bits = bitcast double %p to i64
  ret i64 %bits
}
