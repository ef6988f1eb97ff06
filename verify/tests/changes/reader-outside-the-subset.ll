; expect: unknown
; A function that phizz skips reads the variable.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

define i64 @other() {
  %v = load atomic i64, ptr @g seq_cst, align 8
  ret i64 %v
}

; after

@g = internal global i64 0

define void @set(i64 %x) {
  ret void
}

define i64 @other() {
  %v = load atomic i64, ptr @g seq_cst, align 8
  ret i64 %v
}
