; Bits

; run: @odd()
; @three: Holds
; @two: the source returns 0x1 under the mask 0x1, and the target 2
; @poison: the source returns 0x1 under the mask 0x1, and the target poison
; @undef: Undecided(UnknownBits)
; @trap: only the target has undefined behaviour
; @spin: Undecided(Stopped
define i8 @odd() {
  %r = or i8 undef, 1
  ret i8 %r
}
; run: @poison()
; @two: Holds
define i8 @poison() { ret i8 poison }
define i8 @undef() { ret i8 undef }
define i8 @two() { ret i8 2 }
define i8 @three() { ret i8 3 }
define i8 @trap() { unreachable }
define i8 @spin() {
  br label %loop
loop:
  br label %loop
}

; run: @lanes()
; @other_lanes: in scalar 1 of the result, the source returns 2, and the target 3
define <2 x i8> @lanes() { ret <2 x i8> <i8 poison, i8 2> }
define <2 x i8> @other_lanes() { ret <2 x i8> <i8 1, i8 3> }

; No address is a fixed number, but some of its bits may be.

; run: @address(&a) with a = [zero 16]
; @address: Holds
; @number: the source returns 0 bytes into buffer a, and the target 4096
; @earlier: the source returns 0 bytes into buffer a, and the target -4 bytes into buffer a
; @even: Undecided(UnknownBits)
define iptr @address(ptr %p) {
  %r = ptrtoint ptr %p to iptr
  ret iptr %r
}
; run: @number(&a) with a = [zero 16]
; @address: the source returns 4096, and the target 0 bytes into buffer a
define iptr @number(ptr %p) { ret iptr 4096 }
; run: @even(&a) with a = [zero 16]
; @address: Undecided(UnknownBits)
define iptr @even(ptr %p) {
  %r = and iptr undef, -2
  ret iptr %r
}
define iptr @earlier(ptr %p) {
  %q = getelementptr i8, ptr %p, iptr -4
  %r = ptrtoint ptr %q to iptr
  ret iptr %r
}

; The same in memory, where a pointer ends with the buffer under a 32-bit layout.

; run: @keeps_pointer(&a) with a = [zero 8]
; @keeps_pointer: Holds
; @keeps_number: byte 0 of buffer a ends as 0 bytes into buffer a in the source, and 0x1000 in the target
; @idle: byte 0 of buffer a ends as 0 bytes into buffer a in the source, and 0x00 in the target
; @spoils_pointer: byte 0 of buffer a ends as 0 bytes into buffer a in the source, and poison
; @blurs_pointer: Undecided(UnknownBits)
define void @keeps_pointer(ptr %p) {
  store ptr %p, ptr %p
  ret void
}
; run: @keeps_number(&a) with a = [zero 8]
; @keeps_pointer: byte 0 of buffer a ends as 0x1000 in the source, and 0 bytes into buffer a in the target
define void @keeps_number(ptr %p) {
  store iptr 4096, ptr %p
  ret void
}
define void @spoils_pointer(ptr %p) {
  store ptr %p, ptr %p
  %q = getelementptr i8, ptr %p, iptr 3
  store i8 poison, ptr %q
  ret void
}
define void @blurs_pointer(ptr %p) {
  store ptr %p, ptr %p
  store i8 0, ptr %p
  ret void
}

; A buffer need be no more aligned than the source asks.

; run: @idle(&a) with a = [zero 8]
; @aligned_load: the target needs a buffer to be more aligned
; @keeps_pointer: byte 0 of buffer a ends as 0x00 in the source, and 0 bytes into buffer a
define void @idle(ptr %p) { ret void }
define void @aligned_load(ptr %p) {
  %x = load i8, ptr %p, align 32
  ret void
}

; Globals

@text = private unnamed_addr constant [2 x i8] c"ab"
@copy = private unnamed_addr constant [2 x i8] c"ab"
@longer = private unnamed_addr constant [3 x i8] c"xab"
@shorter = private unnamed_addr constant [1 x i8] c"a"
@different = private unnamed_addr constant [2 x i8] c"ac"
@named = constant [2 x i8] c"ab"
@exported = global [2 x i8] c"ab"
@own = internal global [2 x i8] c"ab"
@renamed = internal global [2 x i8] c"ab"

; run: @gives_text()
; @gives_copy: Holds
; @gives_named: Holds
; @gives_suffix: Undecided(OtherGlobal)
; @gives_different: byte 1 of @text ends as 0x62 in the source, and 0x63 in the target
; @gives_shorter: @text is shorter in the target
; @gives_exported: the source returns 0 bytes into @text, and the target 0 bytes into @exported
define ptr @gives_text() { ret ptr @text }
; run: @gives_named()
; @gives_text: the source returns 0 bytes into @named, and the target 0 bytes into @text
define ptr @gives_named() { ret ptr @named }
; run: @gives_own()
; @gives_renamed: Undecided(OtherGlobal)
; @gives_text: @own is a constant in the target
; @gives_exported: the source returns 0 bytes into @own, and the target 0 bytes into @exported
; @changes_own: byte 0 of @own ends as 0x61 in the source, and 0x00 in the target
define ptr @gives_own() { ret ptr @own }
; run: @gives_exported()
; @hides_change: Undecided(InternalContents)
define ptr @gives_exported() { ret ptr @exported }
define ptr @gives_copy() { ret ptr @copy }
define ptr @gives_suffix() { ret ptr getelementptr (i8, ptr @longer, iptr 1) }
define ptr @gives_different() { ret ptr @different }
define ptr @gives_shorter() { ret ptr @shorter }
define ptr @gives_renamed() { ret ptr @renamed }
define ptr @changes_own() {
  store i8 0, ptr @own
  ret ptr @own
}
define ptr @hides_change() {
  store i8 0, ptr @own
  ret ptr @exported
}
