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
