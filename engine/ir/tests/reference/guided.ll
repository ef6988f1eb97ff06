; Each function has an input on which it gives true, and one for each block. Chance finds neither.

@table = external global [0 x i32]

define i1 @solves_arithmetic(i32 %x, i64 %y) {
  %a = mul i32 %x, 1000006
  %b = add i32 %a, 12345
  %first = icmp eq i32 %b, 777016999
  %c = lshr i64 %y, 13
  %d = xor i64 %c, 987654321
  %e = and i64 %d, 268435455
  %second = icmp eq i64 %e, 123456789
  %r = and i1 %first, %second
  ret i1 %r
}

define i1 @meets_a_boundary(i64 %x, i64 %y) {
  %a = mul i64 %x, 3
  %b = add i64 %y, 77777
  %below = icmp ult i64 %a, %b
  %above = icmp ugt i64 %a, %b
  %differs = or i1 %below, %above
  %r = xor i1 %differs, true
  ret i1 %r
}

define i1 @steers_lanes(<2 x i32> %x) {
  %a = add <2 x i32> %x, splat (i32 4321)
  %b = icmp eq <2 x i32> %a, splat (i32 99999999)
  %r = extractelement <2 x i1> %b, i32 0
  ret i1 %r
}

define i1 @equates_floats(ptr %p, double %y) {
  %x = load double, ptr %p
  %a = fmul double %y, 1.37
  %b = fadd double %a, 0.11
  %same = fcmp oeq double %x, %b
  %is_small = fcmp olt double %x, 1.0e9
  %r = and i1 %same, %is_small
  ret i1 %r
}

define i1 @follows_fields(ptr %outer) {
entry:
  %copy = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %outer, i64 64, i1 false)
  %field = getelementptr inbounds i8, ptr %copy, i32 40
  %inner = load ptr, ptr %field, !nonnull !{}, !noundef !{}
  %magic = load i32, ptr %inner
  %is_valid = icmp eq i32 %magic, 1592648
  br i1 %is_valid, label %valid, label %no
valid:
  %at = getelementptr inbounds i8, ptr %inner, i32 6
  %tag = load i16, ptr %at
  switch i16 %tag, label %impossible [ i16 301, label %no
                                       i16 1907, label %flagged ]
flagged:
  %bit = getelementptr inbounds i8, ptr %inner, i32 9
  %byte = load i8, ptr %bit, !range !{i8 0, i8 2}, !noundef !{}
  %flag = trunc nuw i8 %byte to i1
  br i1 %flag, label %yes, label %no
yes:
  ret i1 true
no:
  ret i1 false
impossible:
  unreachable
}

define i1 @walks_to_an_end_pointer(ptr %range) {
entry:
  %start = load ptr, ptr %range
  %second = getelementptr ptr, ptr %range, i32 1
  %end = load ptr, ptr %second
  br label %loop
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %body ]
  %ran = phi i1 [ false, %entry ], [ true, %body ]
  %ends = icmp eq ptr %at, %end
  br i1 %ends, label %exit, label %body
body:
  store i32 1, ptr %at
  %next = getelementptr inbounds [7 x i32], ptr %at, i32 1
  br label %loop
exit:
  ret i1 %ran
}

define i1 @takes_an_address_as_a_number(iptr %index, iptr %base) {
  %offset = shl iptr %index, 2
  %sum = add iptr %base, %offset
  %p = inttoptr iptr %sum to ptr
  store i32 1, ptr %p
  ret i1 true
}

define i1 @hashes_an_address(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i32
  %b = mul i32 %a, 40503
  %c = lshr i32 %b, 20
  %matches = icmp eq i32 %c, 1234
  %is_below = icmp slt ptr %p, %q
  %r = and i1 %matches, %is_below
  ret i1 %r
}

define i1 @tests_alignment_and_overlap(ptr noalias %p, ptr noalias %q) {
entry:
  store <16 x i32> zeroinitializer, ptr %p, align 1
  store <16 x i32> zeroinitializer, ptr %q, align 1
  %a = ptrtoint ptr %p to iptr
  %b = ptrtoint ptr %q to iptr
  %low = and iptr %a, 127
  %is_aligned = icmp eq iptr %low, 0
  br i1 %is_aligned, label %aligned, label %no
aligned:
  %distance = sub iptr %b, %a
  %is_far = icmp ugt iptr %distance, 200
  br i1 %is_far, label %yes, label %no
yes:
  ret i1 true
no:
  ret i1 false
}

define i1 @keeps_an_assumption(i64 %x) {
  %a = sub i64 %x, 5000
  %holds = icmp eq i64 %a, 123123123
  call void @llvm.assume(i1 %holds)
  ret i1 true
}

define i1 @indexes_an_array_of_unknown_size(i32 %i) {
  %far = add i32 %i, 700
  %p = getelementptr inbounds i32, ptr @table, i32 %far
  %x = load i32, ptr %p
  %r = icmp eq i32 %x, 0
  ret i1 %r
}

declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
