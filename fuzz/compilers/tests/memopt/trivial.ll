; `left` gives the allocas and the loads that a function has after the pass.

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)

; left: 0 allocas, 0 loads
; run: @through_a_pointer(5) == 5
define i32 @through_a_pointer(i32 %x) {
  %a = alloca i32
  %p = alloca ptr
  store i32 %x, ptr %a
  store ptr %a, ptr %p
  %q = load ptr, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}

; left: 1 allocas, 1 loads
; run: @different_values(true, 1, 2) == 1
; run: @different_values(false, 1, 2) == 2
define i32 @different_values(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  store i32 %y, ptr %a
  br i1 %c, label %set, label %join
set:
  store i32 %x, ptr %a
  br label %join
join:
  %r = load i32, ptr %a
  ret i32 %r
}

; left: 1 allocas, 1 loads
; run: @one_pair_at_two_offsets(true, 1, 2) == 2
; run: @one_pair_at_two_offsets(false, 1, 2) == 1
define i32 @one_pair_at_two_offsets(i1 %c, i32 %x, i32 %y) {
  %a = alloca [3 x i32]
  %middle = getelementptr i32, ptr %a, i64 1
  %half = insertvalue [2 x i32] poison, i32 %x, 0
  %pair = insertvalue [2 x i32] %half, i32 %y, 1
  br i1 %c, label %low, label %high
low:
  store [2 x i32] %pair, ptr %a
  br label %join
high:
  store [2 x i32] %pair, ptr %middle
  br label %join
join:
  %r = load i32, ptr %middle
  ret i32 %r
}

; left: 0 allocas, 0 loads
; run: @stored_again_after_the_load(4) == 12
define i32 @stored_again_after_the_load(i32 %x) {
entry:
  %a = alloca { i32, i8 }
  %pair = insertvalue { i32, i8 } zeroinitializer, i32 %x, 0
  store { i32, i8 } %pair, ptr %a
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %field = load i32, ptr %a
  store { i32, i8 } %pair, ptr %a
  %next = add i32 %sum, %field
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; left: 1 allocas, 1 loads
; run: @partly_initialised(7) == 7
define i32 @partly_initialised(i32 %x) {
  %a = alloca { i32, i64 }
  store i32 %x, ptr %a
  %whole = load { i32, i64 }, ptr %a
  %r = extractvalue { i32, i64 } %whole, 0
  ret i32 %r
}

; left: 1 allocas, 2 loads
; run: @overlapping(0x01020304) == 0x01090308
define i32 @overlapping(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %third = getelementptr i8, ptr %a, i64 2
  store i8 9, ptr %third
  %whole = load i32, ptr %a
  %byte = load i8, ptr %a
  %wide = zext i8 %byte to i32
  %r = add i32 %whole, %wide
  ret i32 %r
}

; left: 1 allocas, 2 loads
; run: @variable_index_and_volatile(0) == 4
; run: @variable_index_and_volatile(1) == 2
define i8 @variable_index_and_volatile(i64 %i) {
  %a = alloca [2 x i8]
  store i8 1, ptr %a
  %some = getelementptr i8, ptr %a, i64 %i
  store i8 2, ptr %some
  %first = load i8, ptr %a
  store i8 %first, ptr %a
  %again = load volatile i8, ptr %a
  %r = add i8 %first, %again
  ret i8 %r
}

; left: 0 allocas, 0 loads
; run: @copies_of_a_large_array(3) == 0x0104
define i16 @copies_of_a_large_array(i16 %x) {
  %a = alloca [20000 x i16]
  %b = alloca [20000 x i16]
  %c = alloca [20000 x i16]
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 40000, i1 false)
  store i16 %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 40000, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 40000, i1 false)
  %last = getelementptr i16, ptr %c, i64 19999
  %filled = load i16, ptr %last
  %stored = load i16, ptr %c
  %r = add i16 %filled, %stored
  ret i16 %r
}

; left: 0 allocas, 2 loads
; run: @copy_without_its_padding([i32 6, i8 7]) == 7
define i8 @copy_without_its_padding(ptr %p) {
  %a = alloca { i32, i8 }
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 5, i1 false)
  %whole = load { i32, i8 }, ptr %a
  %r = extractvalue { i32, i8 } %whole, 1
  ret i8 %r
}

; left: 1 allocas, 1 loads
; run: @new_lifetime(1) == 0
define i8 @new_lifetime(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 poison, ptr %a
  call void @llvm.lifetime.start.p0(ptr %a)
  %undefined = load i8, ptr %a
  %r = and i8 %undefined, 0
  ret i8 %r
}

; left: 0 allocas, 0 loads
define internal void @set(ptr %p) {
  store i32 9, ptr %p
  ret void
}

; left: 1 allocas, 1 loads
; run: @around_a_call(1) == 10
define i32 @around_a_call(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %before = load i32, ptr %a
  call void @set(ptr %a)
  %after = load i32, ptr %a
  %r = add i32 %before, %after
  ret i32 %r
}
