; expect: 0 | p;d
; expect: 1 | s/align 1/align 2/
; expect: 1 | s/align 8/align 16/
define void @f(ptr %from, ptr %to) {
  %value = load <4 x i32>, ptr %from, align 8
  store <4 x i32> %value, ptr %to, align 1
  ret void
}
