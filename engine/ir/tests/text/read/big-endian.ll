target datalayout = "E-i64:64"

; prints: define i8 @arithmetic(i8 %x) {
define i8 @arithmetic(i8 %x) { ret i8 %x }
define i8 @memory(i8* %p) { ret i8 0 } ; skipped: big-endian data layout
