; External globals keep their contents, even one that nothing names. Internal ones are the optimiser's.
; expect: 0 --target x86-64 --compiler opt-22 -- -O2
; expect: 0 --target aarch64 --compiler llc-22 -- -O2
; expect: 1 | s/global i32 7/global i32 8/
; expect: 1 | s/store ptr @text, ptr @slot/store ptr null, ptr @slot/
; expect: 3 | /store i32 %new, ptr @count/d
@unnamed = global i32 7
@slot = global ptr null
@text = private unnamed_addr constant [2 x i8] c"a\00"
@count = private global i32 0

define i32 @f() {
  store ptr @text, ptr @slot
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret i32 %old
}
