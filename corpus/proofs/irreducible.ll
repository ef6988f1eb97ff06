; expect: valid
; A widened counter in a loop with two entries.

define i64 @src(i1 %c, i64 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %i = phi i16 [ 0, %entry ], [ %j1, %b ]
  %i1 = add nsw i16 %i, 3
  br label %b
b:
  %j = phi i16 [ 1, %entry ], [ %i1, %a ]
  %j1 = sub nsw i16 %j, 1
  %w = sext i16 %j1 to i64
  %d = icmp slt i64 %w, %n
  br i1 %d, label %a, label %exit
exit:
  ret i64 %w
}

define i64 @tgt(i1 %c, i64 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %i = phi i64 [ 0, %entry ], [ %j1, %b ]
  %i1 = add nsw i64 %i, 3
  br label %b
b:
  %j = phi i64 [ 1, %entry ], [ %i1, %a ]
  %j1 = sub nsw i64 %j, 1
  %w = add i64 %j1, 0
  %d = icmp slt i64 %w, %n
  br i1 %d, label %a, label %exit
exit:
  ret i64 %w
}
