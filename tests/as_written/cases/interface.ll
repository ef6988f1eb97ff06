; expect: 0 | p;d
; expect: 1 | s/signext/zeroext/
; expect: 1 | s/signext//
; expect: 0 | s/zeroext//
; expect: 1 | s/i8 zeroext/i8 inreg zeroext/
; expect: 1 | s/define /define fastcc /
; expect: 3 | s/define /define linkonce_odr /
; expect: 1 | s/= global/= constant/
; expect: 1 | s/align 8/align 4/
; expect: 3 | s/= global/= hidden global/
@count = global i32 5, align 8

define signext i8 @f(i8 zeroext %x) {
  ret i8 %x
}
