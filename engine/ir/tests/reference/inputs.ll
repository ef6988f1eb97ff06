; Each function gives true on some input that the search must find.

define i1 @walks_list(ptr %head) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %head, %entry ], [ %next, %loop ]
  %length = phi i32 [ 0, %entry ], [ %longer, %loop ]
  %longer = add i32 %length, 1
  %next = load ptr, ptr %node
  %ends = icmp eq ptr %next, null
  br i1 %ends, label %exit, label %loop
exit:
  %r = icmp ugt i32 %length, 1
  ret i1 %r
}

define i1 @holds_adjacent_pointers(ptr %p) {
  %q = getelementptr ptr, ptr %p, iptr 1
  %first = load ptr, ptr %p
  %second = load ptr, ptr %q
  store i8 0, ptr %first
  store i8 0, ptr %second
  ret i1 true
}

define i1 @reads_small_count(ptr %p) {
  %count = load i64, ptr %p, align 1
  %less = add i64 %count, -1
  %r = icmp ult i64 %less, 40
  ret i1 %r
}

define i1 @reaches_backwards(ptr %p) {
  %q = getelementptr i8, ptr %p, iptr -1000
  store i32 0, ptr %q
  ret i1 true
}

define i1 @seeks_constant(i64 %x) {
  %r = icmp eq i64 %x, 6620830889543
  ret i1 %r
}

define i1 @takes_null(ptr %p, ptr %q) {
  store i8 0, ptr %p
  %r = icmp eq ptr %q, null
  ret i1 %r
}

define i1 @aliases(ptr %p, ptr %q) {
  store i64 0, ptr %p, align 1
  store <16 x i32> splat (i32 -1), ptr %q, align 1
  %x = load i64, ptr %p, align 1
  %r = icmp ne i64 %x, 0
  ret i1 %r
}

define i1 @keeps_to_range(i32 noundef range(i32 1000, 1100) %x) {
  ret i1 true
}

define i1 @is_shrunk(i32 %count, { i8, ptr } %pair) {
  %p = extractvalue { i8, ptr } %pair, 1
  %next = load ptr, ptr %p
  %byte = load i8, ptr %next
  %is_many = icmp ugt i32 %count, 1000
  %is_set = icmp ugt i8 %byte, 4
  %r = and i1 %is_many, %is_set
  ret i1 %r
}

define i1 @has_domains(ptr %object, ptr inreg %memory, i8 %index) {
  %field = getelementptr { i8, ptr }, ptr %object, i32 0, i32 1
  %held = load ptr, ptr %field
  store i16 0, ptr %held, align 1
  %before = getelementptr inbounds i8, ptr %memory, i8 -4
  %word = load i32, ptr %before, align 4
  %element = getelementptr inbounds i8, ptr %memory, i8 %index
  %byte = load i8, ptr %element
  ret i1 true
}

define i1 @needs_both_zeros(half %x, <2 x fp128> %y) {
  %lane = extractelement <2 x fp128> %y, i32 1
  %is_negative = call i1 @llvm.is.fpclass.f16(half %x, i32 32)
  %is_positive = call i1 @llvm.is.fpclass.f128(fp128 %lane, i32 64)
  %r = and i1 %is_negative, %is_positive
  ret i1 %r
}

define i1 @seeks_neighbour(double %x) {
  %is_above = fcmp ogt double %x, 1234.5
  %difference = fsub double %x, 1234.5
  %is_close = fcmp olt double %difference, 1.0e-12
  %r = and i1 %is_above, %is_close
  ret i1 %r
}

define i1 @loads_subnormal(ptr %p) {
  %x = load x86_fp80, ptr %p, align 1
  %r = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 144)
  ret i1 %r
}

define i1 @rounds_twice(i64 %x) {
  %once = sitofp i64 %x to float
  %double = sitofp i64 %x to double
  %twice = fptrunc double %double to float
  %r = fcmp one float %once, %twice
  ret i1 %r
}

define i1 @keeps_to_classes(float noundef nofpclass(nan inf zero norm) %x) {
  ret i1 true
}

define i1 @seeks_wide_constant(i256 %x) {
  %r = icmp eq i256 %x, 1234567890123456789012345678901234567890123456789012345678901234567890
  ret i1 %r
}

define i1 @follows_lanes(<2 x ptr> %v) {
  %p = extractelement <2 x ptr> %v, i32 1
  %held = load <2 x ptr>, ptr %p, align 1
  %q = extractelement <2 x ptr> %held, i32 1
  store i8 0, ptr %q
  ret i1 true
}

define i1 @fills_scalable(ptr %p) {
  %q = getelementptr <vscale x 64 x i8>, ptr %p, i32 9
  store <vscale x 64 x i8> zeroinitializer, ptr %q, align 1
  ret i1 true
}

define i1 @has_shrunk_floats({ i8, x86_fp80 } %pair, <2 x half> %v) {
  %x = extractvalue { i8, x86_fp80 } %pair, 1
  %y = extractelement <2 x half> %v, i32 1
  %is_large = fcmp ogt x86_fp80 %x, 0xK3FFF8000000000000000
  %is_negative = fcmp olt half %y, 0.0
  %r = and i1 %is_large, %is_negative
  ret i1 %r
}
