; `loop { if a { if b { break } } }` with a Boolean exit phi. Lanes leave in different iterations,
; and later iterations bypass either arm, which must keep the bits of the lanes that have left.

; target: wave64
; run: @leave(1, 1, 1) == 1
; run: @leave(3, 2, 2) == 1
; run: @leave(3, 2, 1) == 0
; run: @leave(4, 4, 4) == 1
; run: @leave(12, 9, 8) == 1
; run: @leave(16, 31, 15) == 0
; run: @leave(32, 32, 32) == 1
; run: @leave(85, 64, 64) == 1
; run: @leave(128, 128, 0) == 0
; run: @leave(255, 128, 128) == 1
define i1 @leave(i8 %as, i8 %bs, i8 %flags) {
entry:
  br label %loop
loop:
  %bit = phi i8 [ 1, %entry ], [ %next, %latch ]
  %a.bit = and i8 %as, %bit
  %a = icmp ne i8 %a.bit, 0
  br i1 %a, label %outer, label %latch
outer:
  %b.bit = and i8 %bs, %bit
  %b = icmp ne i8 %b.bit, 0
  br i1 %b, label %inner, label %latch
inner:
  %flag.bit = and i8 %flags, %bit
  %flag = icmp ne i8 %flag.bit, 0
  br label %exit
latch:
  %next = shl i8 %bit, 1
  %more = icmp ne i8 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  %found = phi i1 [ %flag, %inner ], [ undef, %latch ]
  ret i1 %found
}
