; Calls between code that keeps a TOC and code that is PC-relative.
; target: ppc64le

@counter = dso_local global i32 1
@bytes = dso_local global [32 x i8] zeroinitializer

define dso_local i32 @with_toc(i32 %x) noinline #0 {
  %old = load i32, ptr @counter
  %new = add i32 %old, %x
  store i32 %new, ptr @counter
  ret i32 %old
}

define i32 @with_toc_calls(i32 %x) #0 {
  %first = call i32 @relative(i32 %x)
  %length = and i32 %x, 31
  call void @llvm.memset.p0.i32(ptr @bytes, i8 9, i32 %length, i1 false)
  %second = call i32 @with_toc(i32 %first)
  %third = call i32 @relative(i32 %second)
  %now = load i32, ptr @counter
  %result = xor i32 %third, %now
  ret i32 %result
}

define i32 @with_toc_jumps(i32 %x) minsize #0 {
  %is_small = icmp ult i32 %x, 100
  br i1 %is_small, label %jump, label %stay
jump:
  %result = tail call i32 @relative(i32 %x)
  ret i32 %result
stay:
  ret i32 %x
}

define dso_local i32 @relative(i32 %x) noinline #1 {
  %old = load i32, ptr @counter
  %new = add i32 %old, %x
  store i32 %new, ptr @counter
  ret i32 %old
}

define i32 @relative_calls(i32 %x) #1 {
  %first = call i32 @with_toc(i32 %x)
  %length = and i32 %x, 31
  call void @llvm.memset.p0.i32(ptr @bytes, i8 9, i32 %length, i1 false)
  %second = call i32 @relative(i32 %first)
  %third = call i32 @with_toc(i32 %second)
  %now = load i32, ptr @counter
  %result = xor i32 %third, %now
  ret i32 %result
}

define i32 @relative_jumps(i32 %x) minsize #1 {
  %is_small = icmp ult i32 %x, 100
  br i1 %is_small, label %jump, label %stay
jump:
  %result = tail call i32 @with_toc(i32 %x)
  ret i32 %result
stay:
  ret i32 %x
}

attributes #0 = { "target-cpu"="pwr8" }
attributes #1 = { "target-cpu"="pwr10" }
