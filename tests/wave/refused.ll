@counter = global i32 0

define i32 @reads() {
  %count = load i32, ptr @counter
  ret i32 %count
}

define i8 @calls(i1 %again) {
  br i1 %again, label %call, label %done
call:
  %inner = call i8 @calls(i1 false)
  ret i8 %inner
done:
  ret i8 1
}

define void @enters_twice(i1 %a) {
entry:
  br i1 %a, label %first, label %second
first:
  br label %second
second:
  %again = phi i1 [ true, %entry ], [ false, %first ]
  br i1 %again, label %first, label %done
done:
  ret void
}

define i8 @takes_much(i8 %index) {
  %bytes = alloca [4097 x i8]
  %place = getelementptr i8, ptr %bytes, i64 4096
  store volatile i8 %index, ptr %place
  %byte = load volatile i8, ptr %place
  ret i8 %byte
}
