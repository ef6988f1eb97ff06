; Every function here is compared, on every target that has calls.

@counter = global i32 0
@table = constant [2 x ptr] [ptr @twice, ptr @next]
@text = private unnamed_addr constant [7 x i8] c"%d %f\0A\00"

declare void @use(i32)
declare i32 @next(i32)
declare void @narrow(i8 signext, i16 zeroext, i1 zeroext)
declare signext i8 @byte()
declare i64 @many(i64, i32, i64, i8, i64, i64, i64, i64, i64, i16, i64)
declare void @fill(ptr)
declare void @peek(ptr nocapture readonly)
declare i32 @pure(i32) nounwind willreturn readnone
declare void @fail(ptr) noreturn
declare double @scale(double, float)
declare <4 x i32> @lanes(<4 x i32>)
declare { i64, i8 } @pair(i128, [2 x i16])
declare void @copied(ptr byval([5 x i32]))
declare void @made(ptr sret([5 x i32]))
declare fastcc i32 @quick(i32)
declare i32 @report(ptr, ...)
declare ptr @same(ptr returned)
declare nonnull ptr @find(i32)
declare void @later(ptr)
declare void @llvm.trap()

define i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i32 @in_order(i32 %x) {
  call void @use(i32 %x)
  %y = call i32 @next(i32 %x)
  %z = add i32 %y, %x
  call void @use(i32 %z)
  ret i32 %z
}

define i32 @extended(i32 %x, i1 %b) {
  %low = trunc i32 %x to i8
  %half = trunc i32 %x to i16
  call void @narrow(i8 signext %low, i16 zeroext %half, i1 zeroext %b)
  %byte = call signext i8 @byte()
  %r = sext i8 %byte to i32
  ret i32 %r
}

define i64 @on_the_stack(i64 %a, i32 %b, i8 %c, i16 %d) {
  %r = tail call i64 @many(i64 %a, i32 %b, i64 1, i8 %c, i64 2, i64 3, i64 4, i64 5, i64 %a, i16 %d, i64 -7)
  ret i64 %r
}

define i32 @between_stores(ptr %p) {
  store i32 1, ptr @counter
  store i32 2, ptr %p
  call void @use(i32 0)
  %seen = load i32, ptr @counter
  store i32 3, ptr %p
  ret i32 %seen
}

define i32 @escapes(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  call void @fill(ptr %slot)
  %first = load i32, ptr %slot
  store i32 9, ptr %slot
  call void @use(i32 %first)
  %second = load i32, ptr %slot
  ret i32 %second
}

define i32 @lends(i32 %x) {
  %slot = alloca [2 x i32]
  store i32 %x, ptr %slot
  call void @peek(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @repeats(i32 %x, i32 %y) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %y)
  %unused = call i32 @pure(i32 7)
  %c = call i32 @pure(i32 %x)
  %d = sub i32 %a, %b
  %r = xor i32 %d, %c
  ret i32 %r
}

define i32 @asserts(i32 %x) {
  %holds = icmp sgt i32 %x, 3
  br i1 %holds, label %good, label %bad
bad:
  store i32 %x, ptr @counter
  call void @fail(ptr @text)
  unreachable
good:
  ret i32 %x
}

define i32 @traps(i32 %x) {
  %holds = icmp sgt i32 %x, 3
  br i1 %holds, label %good, label %bad
bad:
  call void @use(i32 %x)
  call void @llvm.trap()
  unreachable
good:
  ret i32 %x
}

define double @floats(double %x, float %y) {
  %z = call double @scale(double %x, float %y)
  %r = fadd double %z, %x
  ret double %r
}

define <4 x i32> @vectors(<4 x i32> %x) {
  %y = call <4 x i32> @lanes(<4 x i32> %x)
  %r = add <4 x i32> %y, %x
  ret <4 x i32> %r
}

define i64 @aggregates(i128 %x, [2 x i16] %y) {
  %both = call { i64, i8 } @pair(i128 %x, [2 x i16] %y)
  %r = extractvalue { i64, i8 } %both, 0
  ret i64 %r
}

define i32 @in_memory(i32 %x) {
  %slot = alloca [5 x i32]
  store [5 x i32] zeroinitializer, ptr %slot
  call void @made(ptr sret([5 x i32]) %slot)
  %r = load i32, ptr %slot
  store i32 %x, ptr %slot
  call void @copied(ptr byval([5 x i32]) %slot)
  ret i32 %r
}

define i32 @other_convention(i32 %x) {
  %r = call fastcc i32 @quick(i32 %x)
  ret i32 %r
}

define i32 @variadic(i32 %x, double %y) {
  %a = call i32 (ptr, ...) @report(ptr @text, i32 %x, double %y)
  %b = call i32 (ptr, ...) @report(ptr @text, i32 %a, i64 -1)
  ret i32 %b
}

define i32 @pointers(ptr %p, i32 %x) {
  %q = call ptr @same(ptr %p)
  %found = call ptr @find(i32 %x)
  %r = load i32, ptr %found
  store i32 %r, ptr %q
  call void @later(ptr @twice)
  ret i32 %r
}

define i32 @through_a_table(i1 %which, i32 %x) {
  %index = zext i1 %which to i32
  %entry = getelementptr [2 x ptr], ptr @table, i32 0, i32 %index
  %callee = load ptr, ptr %entry
  %r = call i32 %callee(i32 %x)
  ret i32 %r
}

define float @callbacks(ptr %first, ptr %object, float %x) {
  call void %first(i32 4)
  %method = load ptr, ptr %object
  %r = call float %method(ptr %object, float %x)
  ret float %r
}

@line = private unnamed_addr constant [4 x i8] c"%s\0A\00"
@greeting = private unnamed_addr constant [6 x i8] c"hello\00"
@empty = private unnamed_addr constant [1 x i8] zeroinitializer

declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)

define i32 @prints(ptr %file) {
  %nothing = call i32 (ptr, ...) @printf(ptr @empty)
  call i32 (ptr, ...) @printf(ptr @line, ptr @greeting)
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @greeting)
  ret i32 %nothing
}

define void @serves(i32 %x) {
entry:
  br label %again
again:
  %state = phi i32 [ %x, %entry ], [ %next, %again ]
  %next = call i32 @next(i32 %state)
  br label %again
}

@factor = external global double

define double @with_an_external_global(ptr %callback) {
  %x = load double, ptr @factor
  %y = call double @scale(double %x, float 1.0)
  %r = call double %callback(double %y)
  ret double %r
}

declare void @both(ptr, ptr)
declare void @update(ptr) memory(argmem: readwrite) nounwind willreturn

define void @two_objects() {
  %left = alloca i32, align 64
  %right = alloca i32
  call void @both(ptr %left, ptr %right)
  ret void
}

define i32 @updates(ptr %p) {
  call void @update(ptr %p)
  %r = load i32, ptr %p
  ret i32 %r
}

declare void @ninth(i64, i64, i64, i64, i64, i64, i64, i64, i8 signext)

define void @extended_on_the_stack(i8 %x) {
  call void @ninth(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i8 signext %x)
  %fails = icmp eq i8 %x, 1
  br i1 %fails, label %bad, label %good
bad:
  call void @llvm.trap()
  unreachable
good:
  ret void
}
