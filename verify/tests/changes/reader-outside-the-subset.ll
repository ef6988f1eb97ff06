; expect: unknown
; A function that phizz skips reads the variable.

@g = internal global i64 0

define void @set(i64 %x) {
  store i64 %x, ptr @g
  ret void
}

define i64 @other() {
  %v = load i64, ptr @g
  %w = sitofp i64 %v to ppc_fp128
  ret i64 %v
}

; after

@g = internal global i64 0

define void @set(i64 %x) {
  ret void
}

define i64 @other() {
  %v = load i64, ptr @g
  %w = sitofp i64 %v to ppc_fp128
  ret i64 %v
}
