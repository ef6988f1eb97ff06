; In the large code model, the base register never gets the address of the GOT added.
; target: i686
; llc-flags: -O2 -code-model=large -relocation-model=pic
; wrong-in: 19 22
; right-in: 14 16
@g = global i32 3

; run: @f() == 3
define i32 @f() {
  %value = load i32, ptr @g
  ret i32 %value
}
