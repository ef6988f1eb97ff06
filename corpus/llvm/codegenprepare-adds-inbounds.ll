; CodeGenPrepare makes a sunk address `inbounds`.
; target: aarch64
; opt-flags: -passes=require<profile-summary>,function(codegenprepare)
; wrong-in: 19 22
; right-in:
; run: @f(&a, 100, 0, -200) with a = [zero 4]
define void @f(ptr %0, i64 %1, i32 %2, i64 %3) {
4:
  %5 = ptrtoint ptr %0 to i64
  %6 = add i64 %5, %1
  %7 = inttoptr i64 %6 to ptr
  %8 = getelementptr i8, ptr %7, i64 %3
  %9 = getelementptr i8, ptr %8, i64 %1
  br label %10
10:
  store i32 %2, ptr %9, align 1
  ret void
}
