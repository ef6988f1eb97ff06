; Each paragraph is a file with one mistake. A caret points at it, and starts the message.
define void @f() {
  %x = addd i8 1, 2
;      ^ `addd` is not an instruction
  ret void
}

define void @skipped_anyway(half %h) {
  %x = fadd half %h, %h
  stor half %x, ptr null
; ^ `stor` is not an instruction
  ret void
}

!0 = !{}
  defin void @f() { ret void }
; ^ expected `define`, `declare`, a global, a type or metadata, found `defin`

define i8 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i8 1, 2
  br label %b
b:
  ret i8 %x
; ^ an operand's definition does not dominate this use
}

define i8 @f() { ret i8 %x }
;                       ^ `%x` is not defined

define i8 @"é"(i16 %x) { ret i8 %x }
;                               ^ `%x` has type `i16`, not `i8`

define void @f() {
  %x = add i8 %y, 1
;             ^ `%y` has type `i16`, not `i8`
  %y = add i16 1, 1
  ret void
}

define void @f(i8 %x) { br label %x }
;                                ^ `%x` is used both as a block and as a value

define void @f(i8 %x, i8 %x) { ret void }
;                        ^ this name is already defined

define void @f(i8 %0) {
  %1 = add i8 1, 1
; ^ numbers must rise: expected `%2` or higher
  ret void
}

define void @f() {
  %x = add i8 1, 1
  }
; ^ the block before this has no terminator

define void @f() {
  ret void
  define void @g() { ret void }
; ^ expected the `}` that ends the function

define void @f() {
  %x = store i8 1, ptr null
; ^ this instruction gives no value to name
  ret void
}

define void @f() {
  %x = and nsw i8 1, 1
; ^ the operation takes no such flag
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %a
a:
  %x = phi i8 [ 1, %0 ], [ 2, %0 ]
;                        ^ the phi has another value for this block
  ret void
}

define void @f() { call void @g() ret void }
;                            ^ `@g` is not defined

define void @f(i8 %x, i1 %b) {
  %r = call i8 @llvm.abs.i8(i8 %x, i1 %b)
; ^ the last argument must be `i1 true` or `i1 false`
  ret void
}

define void @f(i8 nounde %x) { ret void }
;                 ^ expected `,` or `)`, found `nounde`

@g = global i8 0, align 3
;                       ^ an alignment must be a power of two

@g = global [2 x i8] c"abc"
;                    ^ the string has 3 bytes, not 2

@g = global { i8, i8 } { i8 1 }
;                      ^ this has too few members

@g = global float 0.1
;                 ^ expected a value of type `float`

@g = global i8 0
  @g = global i8 1
; ^ `@g` is defined twice

%t = type { [1 x %t] }
;                ^ `%t` contains itself

@g = global [1 x i8] c"a
;                     ^ expected a string, found a string or comment that is never closed

define i8 @f(i8 %x) { ret i8 %x }
; run: @f(256)
;         ^ `256` does not fit in `i8`

define i8 @f(i8 %x) { ret i8 %x }
; run: @f(1) == -129
;               ^ `-129` does not fit in `i8`

define i8 @f(i8 %x) { ret i8 %x }
; run: @f(1, 2)
;        ^ expected 1 value, found more

define i8 @f(i8 %x) { ret i8 %x }
; run: @f(1) != 2
;            ^ expected the end of the `run` line

define i8 @f(i8 %x) { ret i8 %x }
; run: @g(1)
;      ^ the file defines no function `@g`

define void @f(ptr %p) { ret void }
; run: @f(&a)
;          ^ there is no buffer `a`

define void @f(ptr %p) { ret void }
; run: @f(&a+3) with a = [i16 0]
;          ^ this points past the end of a buffer of 2 bytes

define void @f(ptr %p) { ret void }
; run: @f([zero 99999999999])
;          ^ the file's buffers take more than 256 MiB

; target: x86-64
  ; target: aarch64
; ^ an earlier line gives this header another value
define void @f() { ret void }

define void @f(ptr addrspace(1) %p) {
  %q = bitcast ptr addrspace(1) %p to ptr
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(ptr addrspace(1) %p) {
  %q = addrspacecast ptr addrspace(1) %p to ptr addrspace(1)
; ^ the operands or the result have the wrong number or types
  ret void
}

@g = addrspace(1) global i8 0
define void @f() {
  store i8 0, ptr @g
; ^ a global's address is not a pointer into its space
  ret void
}

@g = global half 0x7FF0000000000001
;                ^ expected a value of type `half`

@g = global bfloat 0xH3C00
;                  ^ expected a value of type `bfloat`

@g = global fp128 1.0
;                 ^ expected a value of type `fp128`

@g = global double 1
;                  ^ expected a value of type `double`

define void @f(half %x) {
  %y = fpext half %x to bfloat
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(float %x) {
  %y = fcmp slt float %x, %x
;           ^ expected a predicate, such as `oeq`
  ret void
}

define void @f(float %x) {
  %y = fptosi fast float %x to i8
; ^ the operation takes no such flag
  ret void
}

define void @f(i8 %x) {
  %y = select nnan i1 true, i8 %x, i8 %x
; ^ the operation takes no such flag
  ret void
}

define void @f(float %x, i32 %classes) {
  %y = call i1 @llvm.is.fpclass.f32(float %x, i32 %classes)
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(<2 x ptr> %p) {
  %q = getelementptr i8, <2 x ptr> %p, <4 x i8> undef
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(<2 x ptr> %p) {
  %q = getelementptr { i8, i8 }, <2 x ptr> %p, i8 0, <2 x i32> <i32 0, i32 1>
; ^ a struct's index is not
  ret void
}

define void @f(<2 x ptr> %p) {
  %q = bitcast <2 x ptr> %p to i128
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(<vscale x 2 x i8> %v) {
  %w = bitcast <vscale x 2 x i8> %v to <2 x i8>
; ^ the operands or the result have the wrong number or types
  ret void
}

define void @f(ptr %p) {
  %v = load { <vscale x 2 x i8>, i8 }, ptr %p
; ^ a scalable struct in memory has fields of several types
  ret void
}

define void @f(i256 %x) {
  switch i256 %x, label %end [ i256 -1, label %end i256 -1, label %end ]
; ^ a switch has the same case twice
end:
  ret void
}

define void @f(i129 %x) { ret void }
; run: @f(0x200000000000000000000000000000000)
;         ^ `0x200000000000000000000000000000000` does not fit in `i129`

define void @f(ptr %p) {
  store atomic i8 0, ptr %p acquire, align 1
; ^ the operation takes no such ordering
  ret void
}

define i8 @f() personality ptr null {
  %r = invoke i8 @f() to label %done unwind label %pad
pad:
  %e = landingpad i8 cleanup
  br label %done
done:
  ret i8 %r
; ^ the result of an `invoke` is used where it may have unwound
}

define void @f() personality ptr null {
  br label %pad
; ^ the edges to landing pads are not exactly those that unwind
pad:
  %e = landingpad i8 cleanup
  ret void
}
