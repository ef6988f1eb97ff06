; Calls and tail calls between A32 and Thumb.
; target: arm

@counter = dso_local global i32 1
@bytes = dso_local global [32 x i8] zeroinitializer

define dso_local i32 @a32(i32 %x) noinline #0 {
  %old = load i32, ptr @counter
  %new = add i32 %old, %x
  store i32 %new, ptr @counter
  ret i32 %old
}

define i32 @a32_calls(i32 %x) #0 {
  %first = call i32 @thumb(i32 %x)
  %length = and i32 %x, 31
  call void @llvm.memset.p0.i32(ptr @bytes, i8 9, i32 %length, i1 false)
  %second = call i32 @a32(i32 %first)
  %third = call i32 @thumb(i32 %second)
  %now = load i32, ptr @counter
  %result = xor i32 %third, %now
  ret i32 %result
}

define i32 @a32_jumps(i32 %x) minsize #0 {
  %is_small = icmp ult i32 %x, 100
  br i1 %is_small, label %jump, label %stay
jump:
  %result = tail call i32 @thumb(i32 %x)
  ret i32 %result
stay:
  ret i32 %x
}

define dso_local i32 @thumb(i32 %x) noinline #1 {
  %old = load i32, ptr @counter
  %new = add i32 %old, %x
  store i32 %new, ptr @counter
  ret i32 %old
}

define i32 @thumb_calls(i32 %x) #1 {
  %first = call i32 @a32(i32 %x)
  %length = and i32 %x, 31
  call void @llvm.memset.p0.i32(ptr @bytes, i8 9, i32 %length, i1 false)
  %second = call i32 @thumb(i32 %first)
  %third = call i32 @a32(i32 %second)
  %now = load i32, ptr @counter
  %result = xor i32 %third, %now
  ret i32 %result
}

define i32 @thumb_jumps(i32 %x) minsize #1 {
  %is_small = icmp ult i32 %x, 100
  br i1 %is_small, label %jump, label %stay
jump:
  %result = tail call i32 @a32(i32 %x)
  ret i32 %result
stay:
  ret i32 %x
}

attributes #0 = { "target-features"="-thumb-mode" }
attributes #1 = { "target-features"="+thumb-mode" }
