@type = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare i64 @strlen(ptr)

define i32 @callee(i32 %x) { ret i32 %x }

; prints: define i32 @caller(ptr %p) personality ptr @__gxx_personality_v0 {
; prints: %r = invoke i32 @callee(i32 1) to label %next unwind label %pad, !prof !0
; prints: %n = invoke i64 @strlen(ptr %p) to label %done unwind label %pad
; prints: %e = landingpad { ptr, i32 } cleanup catch ptr @type filter [0 x ptr] zeroinitializer
; prints: resume { ptr, i32 } %e
; prints: declare i32 @__gxx_personality_v0(...)
define i32 @caller(ptr %p) personality i8* bitcast (i32 (...)* @__gxx_personality_v0 to i8*) {
entry:
  %r = invoke i32 @callee(i32 1)
      to label %next unwind label %pad, !prof !0
next:
  %n = invoke i64 @strlen(ptr %p) to label %done unwind label %pad
pad:
  %which = phi i32 [ 0, %entry ], [ %r, %next ]
  %e = landingpad { ptr, i32 }
      cleanup
      catch ptr @type
      filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
done:
  ret i32 %r
}

!0 = !{!"branch_weights", i32 9, i32 1}
