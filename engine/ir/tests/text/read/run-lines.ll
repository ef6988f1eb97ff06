;run:@scalars( 255, true, -0x80000000000000000000000000000000, 1.5 )==0xff ; a remark
; prints: ; run: @scalars(-1, true, -170141183460469231731687303715884105728, 1.5) == -1
define i8 @scalars(i8 %a, i1 %b, i128 %c, float %d) { ret i8 %a }

; run: @buffers([i16 1, -2, i8 3, c"a\00", null], &text + 1) with text = [x"0A0b", [zero 2], &text]
; prints: ; run: @buffers(&b, &a+1) with a = [x"0a0b", &c, &a], b = [x"0100feff0361000000000000000000"], c = [zero 2]
define void @buffers(ptr %p, ptr %q) { ret void }

; run: @aggregates({1, [null, []]}) == {1, [null, 8]}
; prints: ; run: @aggregates({1, [null, &a]}) == {1, [null, 0x8]} with a = []
define { i8, [2 x ptr] } @aggregates({ i8, [2 x ptr] } %a) { ret { i8, [2 x ptr] } %a }
