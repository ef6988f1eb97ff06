; vector-length: 384
; Scalable vectors in memory, and aggregates of vectors. Each result is the same under every layout.

; run: @steps_over([zero 256], 2) == 96
define iptr @steps_over(ptr %p, i32 %count) {
  %q = getelementptr inbounds <vscale x 4 x i32>, ptr %p, i32 %count
  %end = ptrtoint ptr %q to iptr
  %start = ptrtoint ptr %p to iptr
  %r = sub iptr %end, %start
  ret iptr %r
}

; run: @spilled(<1, 2, 3, 4, 5>, 11) == 2
; run: @spilled(<1>, 12)
; gives: OutOfBounds
define i32 @spilled(<vscale x 4 x i32> %v, i32 %lane) {
  %p = alloca <vscale x 4 x i32>
  store <vscale x 4 x i32> %v, ptr %p
  %q = getelementptr <vscale x 4 x i32>, ptr %p, i32 0, i32 %lane
  %r = load i32, ptr %q
  ret i32 %r
}

; The second member starts after all the lanes of the first.
; run: @tuple(<7>, 47) == 0
; run: @tuple(<7>, 48) == 7
define i8 @tuple(<vscale x 16 x i8> %v, i32 %offset) {
  %p = alloca { <vscale x 16 x i8>, <vscale x 16 x i8> }
  %pair = insertvalue { <vscale x 16 x i8>, <vscale x 16 x i8> } zeroinitializer, <vscale x 16 x i8> %v, 1
  store { <vscale x 16 x i8>, <vscale x 16 x i8> } %pair, ptr %p
  %again = load { <vscale x 16 x i8>, <vscale x 16 x i8> }, ptr %p
  store { <vscale x 16 x i8>, <vscale x 16 x i8> } %again, ptr %p
  %q = getelementptr i8, ptr %p, i32 %offset
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @predicate([zero 6], <true, false, false>, 45) == true
; run: @predicate([zero 6], <true, false, false>, 46) == false
; run: @predicate([zero 5], <true>, 0)
; gives: OutOfBounds
define i1 @predicate(ptr %p, <vscale x 16 x i1> %v, i32 %lane) {
  store <vscale x 16 x i1> %v, ptr %p
  %again = load <vscale x 16 x i1>, ptr %p
  %r = extractelement <vscale x 16 x i1> %again, i32 %lane
  ret i1 %r
}

; Six lanes take three bytes, and leave the rest of them open.
; run: @short_predicate([zero 4], <true>)
; gives: [3f, 0, 0, 0] under [3f, 0, 0, ff]
define void @short_predicate(ptr %p, <vscale x 2 x i1> %v) {
  store <vscale x 2 x i1> %v, ptr %p
  ret void
}

@record = constant { i8, <2 x i16>, <2 x i4> } { i8 1, <2 x i16> <i16 2, i16 3>, <2 x i4> <i4 4, i4 5> }

; run: @copied([zero 16], true) == {1, <2, 3>, <4, 5>}
; run: @copied([zero 16], false) == {0, <0, 0>, <0, 0>}
define { i8, <2 x i16>, <2 x i4> } @copied(ptr %p, i1 %which) {
  %record = load { i8, <2 x i16>, <2 x i4> }, ptr @record
  %chosen = select i1 %which, { i8, <2 x i16>, <2 x i4> } %record, { i8, <2 x i16>, <2 x i4> } zeroinitializer
  store { i8, <2 x i16>, <2 x i4> } %chosen, ptr %p
  %r = load { i8, <2 x i16>, <2 x i4> }, ptr %p
  ret { i8, <2 x i16>, <2 x i4> } %r
}

; run: @either({<1, 2>}, {<1, 3>})
; gives: 0x1 under 0xff;0x2 under 0xfe;
define { <2 x i8> } @either({ <2 x i8> } %x, { <2 x i8> } %y) {
  %r = select i1 undef, { <2 x i8> } %x, { <2 x i8> } %y
  ret { <2 x i8> } %r
}

; run: @frozen()
; gives: 0x0 under 0x0;0x2 under 0xff;
define [1 x <2 x i8>] @frozen() {
  %r = freeze [1 x <2 x i8>] [<2 x i8> <i8 poison, i8 2>]
  ret [1 x <2 x i8>] %r
}

; The store of vectors is compacted many times while the aggregate lives.
; run: @long_loop([zero 64], 2000) == 2000
define i16 @long_loop(ptr %p, i16 %count) {
entry:
  br label %loop
loop:
  %pair = load [2 x <16 x i16>], ptr %p, align 1
  %second = extractvalue [2 x <16 x i16>] %pair, 1
  %next = add <16 x i16> %second, splat (i16 1)
  %changed = insertvalue [2 x <16 x i16>] %pair, <16 x i16> %next, 1
  %frozen = freeze [2 x <16 x i16>] %changed
  store [2 x <16 x i16>] %frozen, ptr %p, align 1
  %r = extractelement <16 x i16> %next, i32 15
  %is_done = icmp eq i16 %r, %count
  br i1 %is_done, label %exit, label %loop
exit:
  ret i16 %r
}
