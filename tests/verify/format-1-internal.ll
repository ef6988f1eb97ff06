; A counterexample of phizz 0.1.0, in format 1.
; | byte 0 of @last ends as 0x01 in the source, and 0x00 in the target
@last = internal global i32 0, align 4

define i32 @src_helper_(i32 %x) {
  ret i32 %x
}

; run: @src(1)
define void @src(i32 %x) {
  %y = call i32 @src_helper_(i32 %x)
  store i32 %y, ptr @last, align 4
  ret void
}

; run: @tgt(1)
define void @tgt(i32 %x) {
  ret void
}
