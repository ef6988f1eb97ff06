; A function with no pointer and no vector means the same under any layout. Its wrapper has buffers.
; expect: 0 --target x86-64
target datalayout = "E-p:32:32"

; run: @swap({1, 2}) == {2, 1}
define { i32, i32 } @swap({ i32, i32 } %pair) {
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %first = insertvalue { i32, i32 } %pair, i32 %b, 0
  %r = insertvalue { i32, i32 } %first, i32 %a, 1
  ret { i32, i32 } %r
}
