; Each way in which code and data refer to each other.

@exported = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]
@declared = external global i32
@declared_byte = external global i8
@local = internal global i16 5
@byte = dso_local global i8 6, align 1
@zeros = dso_local global [70000 x i8] zeroinitializer
@constants = internal constant [4 x i32] [i32 7, i32 8, i32 9, i32 10]
@pointers = constant [2 x ptr] [ptr @exported, ptr getelementptr (i8, ptr @exported, i32 16)]

define i64 @globals(i32 %x) {
  %index = and i32 %x, 3
  %slot = getelementptr i64, ptr @exported, i32 %index
  %a = load i64, ptr %slot
  %b = load i32, ptr @declared
  %c = load i8, ptr @declared_byte
  %d = load i16, ptr @local
  %e = load i8, ptr @byte
  %place = getelementptr i32, ptr @constants, i32 %index
  %f = load i32, ptr %place
  %sum = add i32 %b, %f
  %bytes = add i8 %c, %e
  store i8 %bytes, ptr getelementptr (i8, ptr @zeros, i32 69999)
  store i8 %bytes, ptr getelementptr (i8, ptr @zeros, i32 32767)
  %next = add i16 %d, 1
  store i16 %next, ptr @local
  store i32 %sum, ptr @declared
  %wide = zext i32 %sum to i64
  %result = add i64 %a, %wide
  store i64 %result, ptr @exported
  ret i64 %result
}

define ptr @address(i32 %x) {
  %index = and i32 %x, 1
  %slot = getelementptr ptr, ptr @pointers, i32 %index
  %pointer = load ptr, ptr %slot
  ret ptr %pointer
}

define i32 @constant_pool(i32 %x) {
  %one = insertelement <4 x i32> <i32 11, i32 222, i32 3333, i32 44444>, i32 %x, i32 1
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 1, i32 1>
  %products = mul <4 x i32> %all, <i32 123457, i32 7654321, i32 99991, i32 1000003>
  store <4 x i32> %products, ptr @exported, align 8
  ret i32 %x
}

define internal i32 @inner(i32 %x) noinline {
  %d = load i16, ptr @local
  %wide = zext i16 %d to i32
  %result = mul i32 %x, %wide
  ret i32 %result
}

define i32 @jump_table(i32 %x) {
  %index = and i32 %x, 15
  switch i32 %index, label %other [
    i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e
    i32 5, label %a  i32 6, label %c  i32 7, label %e  i32 8, label %b  i32 9, label %d
    i32 10, label %a  i32 11, label %d  i32 12, label %b  i32 13, label %e  i32 14, label %c
  ]
a:
  %called = call i32 @inner(i32 %x)
  %more = add i32 %called, 1
  ret i32 %more
b:
  %near = tail call i32 @inner(i32 %x)
  ret i32 %near
c:
  %far = tail call i32 @constant_pool(i32 %x)
  ret i32 %far
d:
  store i16 77, ptr @local
  ret i32 %x
e:
  store i8 88, ptr @byte
  ret i32 3
other:
  ret i32 0
}

define i64 @runtime(i64 %x, i64 %y) {
  %length = and i64 %x, 31
  call void @llvm.memmove.p0.p0.i64(ptr @zeros, ptr @exported, i64 %length, i1 false)
  %divisor = or i64 %y, 1
  %quotient = udiv i64 %x, %divisor
  store i64 %quotient, ptr @exported
  ret i64 %quotient
}

define void @runtime_at_the_end(i32 %x) {
  %length = and i32 %x, 31
  tail call void @llvm.memset.p0.i32(ptr @exported, i8 9, i32 %length, i1 false)
  ret void
}
