; C's string functions. A pointer comes back as its offset, or -1 for null, and a comparison as its sign.

; run: @with_strnlen([c"abc\00"], 2) == 2
; run: @with_strnlen([c"abc\00"], 9) == 3
; run: @with_strnlen(null, 0) == 0
define iptr @with_strnlen(ptr %a, iptr %b) {
  %r = call iptr @strnlen(ptr %a, iptr %b)
  ret iptr %r
}

; run: @with_wcslen([i32 256, 65536, 0]) == 2
define iptr @with_wcslen(ptr %a) {
  %r = call iptr @wcslen(ptr %a)
  ret iptr %r
}

; run: @with_strchr([c"abab\00"], 354) == 1
; run: @with_strchr([c"abab\00"], 0) == 4
; run: @with_strchr([c"abab\00"], 99) == -1
define iptr @with_strchr(ptr %a, i32 %b) {
  %r = call ptr @strchr(ptr %a, i32 %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_strrchr([c"abab\00"], 97) == 2
; run: @with_strrchr([c"abab\00"], 0) == 4
define iptr @with_strrchr(ptr %a, i32 %b) {
  %r = call ptr @strrchr(ptr %a, i32 %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_memchr([c"a\00b"], 98, 9) == 2
; run: @with_memchr([c"a\00b"], 98, 2) == -1
define iptr @with_memchr(ptr %a, i32 %b, iptr %c) {
  %r = call ptr @memchr(ptr %a, i32 %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_memrchr([c"abab"], 98, 3) == 1
define iptr @with_memrchr(ptr %a, i32 %b, iptr %c) {
  %r = call ptr @memrchr(ptr %a, i32 %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_strstr([c"aaab\00"], [c"ab\00"]) == 2
; run: @with_strstr([c"a\00"], [c"\00"]) == 0
; run: @with_strstr([c"a\00"], [c"ab\00"]) == -1
define iptr @with_strstr(ptr %a, ptr %b) {
  %r = call ptr @strstr(ptr %a, ptr %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_strpbrk([c"abc\00"], [c"cb\00"]) == 1
; run: @with_strpbrk([c"abc\00"], [c"\00"]) == -1
define iptr @with_strpbrk(ptr %a, ptr %b) {
  %r = call ptr @strpbrk(ptr %a, ptr %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  ret iptr %v
}

; run: @with_strspn([c"abac\00"], [c"ba\00"]) == 3
define iptr @with_strspn(ptr %a, ptr %b) {
  %r = call iptr @strspn(ptr %a, ptr %b)
  ret iptr %r
}

; run: @with_strcspn([c"abac\00"], [c"xc\00"]) == 3
; run: @with_strcspn([c"ab\00"], [c"\00"]) == 2
define iptr @with_strcspn(ptr %a, ptr %b) {
  %r = call iptr @strcspn(ptr %a, ptr %b)
  ret iptr %r
}

; run: @with_strcmp([c"a\ff\00"], [c"ab\00"]) == 1
; run: @with_strcmp([c"a\00"], [c"ab\00"]) == -1
; run: @with_strcmp([c"a\00"], [c"a\00"]) == 0
define i8 @with_strcmp(ptr %a, ptr %b) {
  %r = call i32 @strcmp(ptr %a, ptr %b)
  %v = call i8 @sign(i32 %r)
  ret i8 %v
}

; run: @with_strncmp([c"abc"], [c"abd"], 2) == 0
; run: @with_strncmp([c"abc"], [c"abd"], 3) == -1
define i8 @with_strncmp(ptr %a, ptr %b, iptr %c) {
  %r = call i32 @strncmp(ptr %a, ptr %b, iptr %c)
  %v = call i8 @sign(i32 %r)
  ret i8 %v
}

; run: @with_atoi([c" \09-012x\00"]) == -12
define i32 @with_atoi(ptr %a) {
  %r = call i32 @atoi(ptr %a)
  ret i32 %r
}

; run: @with_atoll([c"+5000000000\00"]) == 5000000000
define i64 @with_atoll(ptr %a) {
  %r = call i64 @atoll(ptr %a)
  ret i64 %r
}

; run: @with_abs(-7) == 7
define i32 @with_abs(i32 %a) {
  %r = call i32 @abs(i32 %a)
  ret i32 %r
}

; run: @with_labs(-7) == 7
define iptr @with_labs(iptr %a) {
  %r = call iptr @labs(iptr %a)
  ret iptr %r
}

; run: @with_ffs(0) == 0
; run: @with_ffs(24) == 4
define i32 @with_ffs(i32 %a) {
  %r = call i32 @ffs(i32 %a)
  ret i32 %r
}

; run: @with_ffsll(0x10000000000) == 41
define i32 @with_ffsll(i64 %a) {
  %r = call i32 @ffsll(i64 %a)
  ret i32 %r
}

; run: @with_fls(0) == 0
; run: @with_fls(-1) == 32
define i32 @with_fls(i32 %a) {
  %r = call i32 @fls(i32 %a)
  ret i32 %r
}

; run: @with_isdigit(57) == 1
; run: @with_isdigit(304) == 0
define i1 @with_isdigit(i32 %a) {
  %r = call i32 @isdigit(i32 %a)
  %v = icmp ne i32 %r, 0
  ret i1 %v
}

; run: @with_isascii(127) == 1
; run: @with_isascii(-1) == 0
define i1 @with_isascii(i32 %a) {
  %r = call i32 @isascii(i32 %a)
  %v = icmp ne i32 %r, 0
  ret i1 %v
}

; run: @with_toascii(-1) == 127
define i32 @with_toascii(i32 %a) {
  %r = call i32 @toascii(i32 %a)
  ret i32 %r
}

; run: @with_strcpy([c"zzzz\00", zero 12], [c"ab\00"]) == {0, 0x6162007a00000000}
define { iptr, i64 } @with_strcpy(ptr %a, ptr %b) {
  %r = call ptr @strcpy(ptr %a, ptr %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_stpcpy([c"zzzz\00", zero 12], [c"ab\00"]) == {2, 0x6162007a00000000}
define { iptr, i64 } @with_stpcpy(ptr %a, ptr %b) {
  %r = call ptr @stpcpy(ptr %a, ptr %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strncpy([c"zzzzz\00", zero 12], [c"ab\00"], 4) == {0, 0x616200007a000000}
; run: @with_strncpy([c"zzz\00", zero 12], [c"ab"], 2) == {0, 0x61627a0000000000}
define { iptr, i64 } @with_strncpy(ptr %a, ptr %b, iptr %c) {
  %r = call ptr @strncpy(ptr %a, ptr %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_stpncpy([c"zzzzz\00", zero 12], [c"ab\00"], 4) == {2, 0x616200007a000000}
; run: @with_stpncpy([c"zzz\00", zero 12], [c"abc\00"], 1) == {1, 0x617a7a0000000000}
define { iptr, i64 } @with_stpncpy(ptr %a, ptr %b, iptr %c) {
  %r = call ptr @stpncpy(ptr %a, ptr %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strcat([c"zz\00", zero 12], [c"ab\00"]) == {0, 0x7a7a616200000000}
define { iptr, i64 } @with_strcat(ptr %a, ptr %b) {
  %r = call ptr @strcat(ptr %a, ptr %b)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strncat([c"zz\00", zero 12], [c"abc\00"], 2) == {0, 0x7a7a616200000000}
define { iptr, i64 } @with_strncat(ptr %a, ptr %b, iptr %c) {
  %r = call ptr @strncat(ptr %a, ptr %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strlcpy([c"zzzz\00", zero 12], [c"abcde\00"], 3) == {5, 0x6162007a00000000}
; run: @with_strlcpy([c"zz\00", zero 12], [c"a\00"], 0) == {1, 0x7a7a000000000000}
define { iptr, i64 } @with_strlcpy(ptr %a, ptr %b, iptr %c) {
  %r = call iptr @strlcpy(ptr %a, ptr %b, iptr %c)
  %w = call { iptr, i64 } @written(iptr %r, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strlcat([c"zz\00", zero 12], [c"abc\00"], 4) == {5, 0x7a7a610000000000}
; run: @with_strlcat([c"zzz\00", zero 12], [c"a\00"], 2) == {3, 0x7a7a7a0000000000}
define { iptr, i64 } @with_strlcat(ptr %a, ptr %b, iptr %c) {
  %r = call iptr @strlcat(ptr %a, ptr %b, iptr %c)
  %w = call { iptr, i64 } @written(iptr %r, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_mempcpy([c"zzz\00", zero 12], [c"ab"], 2) == {2, 0x61627a0000000000}
define { iptr, i64 } @with_mempcpy(ptr %a, ptr %b, iptr %c) {
  %r = call ptr @mempcpy(ptr %a, ptr %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_memccpy([c"zzzz\00", zero 12], [c"abc"], 98, 3) == {2, 0x61627a7a00000000}
; run: @with_memccpy([c"zzzz\00", zero 12], [c"abc"], 99, 2) == {-1, 0x61627a7a00000000}
define { iptr, i64 } @with_memccpy(ptr %a, ptr %b, i32 %c, iptr %d) {
  %r = call ptr @memccpy(ptr %a, ptr %b, i32 %c, iptr %d)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strcpy_chk([c"zzzz\00", zero 12], [c"ab\00"], 3) == {0, 0x6162007a00000000}
define { iptr, i64 } @with_strcpy_chk(ptr %a, ptr %b, iptr %c) {
  %r = call ptr @__strcpy_chk(ptr %a, ptr %b, iptr %c)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_memset_chk([c"zzz\00", zero 12], 353, 2, -1) == {0, 0x61617a0000000000}
define { iptr, i64 } @with_memset_chk(ptr %a, i32 %b, iptr %c, iptr %d) {
  %r = call ptr @__memset_chk(ptr %a, i32 %b, iptr %c, iptr %d)
  %v = call iptr @offset(ptr %r, ptr %a)
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_strtoull([c"-1\00"], 10) == {-1, 2}
; run: @with_strtoull([c" 0x1fg\00"], 0) == {31, 5}
; run: @with_strtoull([c"0xg\00"], 16) == {0, 1}
; run: @with_strtoull([c"0178\00"], 0) == {15, 3}
; run: @with_strtoull([c" +\00"], 10) == {0, 0}
; run: @with_strtoull([c"-zzzzzzzzzzzzzz\00"], 36) == {-1, 15}
define { i64, iptr } @with_strtoull(ptr %a, i32 %base) {
  %slot = alloca ptr
  %r = call i64 @strtoull(ptr %a, ptr %slot, i32 %base)
  %end = load ptr, ptr %slot
  %v = call iptr @offset(ptr %end, ptr %a)
  %half = insertvalue { i64, iptr } poison, i64 %r, 0
  %both = insertvalue { i64, iptr } %half, iptr %v, 1
  ret { i64, iptr } %both
}

; run: @with_strtoll([c"-9223372036854775809\00"]) == 0x8000000000000000
; run: @with_strtoll([c"9223372036854775808\00"]) == 0x7fffffffffffffff
define i64 @with_strtoll(ptr %a) {
  %r = call i64 @strtoll(ptr %a, ptr null, i32 10)
  ret i64 %r
}

@format = constant [12 x i8] c"%s%c%%%d.%u\00"

; run: @with_snprintf([c"zzzzzzzz\00", zero 12], 8, [c"a\00"], -3) == {7, 0x6162252d332e3700}
; run: @with_snprintf([c"zzzzzzzz\00", zero 12], 3, [c"\00"], 10) == {6, 0x6225007a7a7a7a7a}
define { iptr, i64 } @with_snprintf(ptr %a, iptr %size, ptr %text, i32 %number) {
  %r = call i32 (ptr, iptr, ptr, ...) @snprintf(ptr %a, iptr %size, ptr @format, ptr %text, i32 98, i32 %number, i32 7)
  %short = trunc i32 %r to i16
  %v = zext i16 %short to iptr
  %w = call { iptr, i64 } @written(iptr %v, ptr %a)
  ret { iptr, i64 } %w
}

; run: @with_sprintf_chk([zero 16], 41) == 7
define i32 @with_sprintf_chk(ptr %a, i32 %number) {
  %text = getelementptr i8, ptr @format, i32 11
  %size = call iptr @llvm.objectsize(ptr %a, i1 false, i1 true, i1 false)
  %r = call i32 (ptr, i32, iptr, ptr, ...) @__sprintf_chk(ptr %a, i32 1, iptr %size, ptr @format, ptr %text, i32 98, i32 %number, i32 10)
  ret i32 %r
}

define internal iptr @offset(ptr %found, ptr %start) {
  %is_null = icmp eq ptr %found, null
  %to = ptrtoint ptr %found to iptr
  %from = ptrtoint ptr %start to iptr
  %distance = sub iptr %to, %from
  %r = select i1 %is_null, iptr -1, iptr %distance
  ret iptr %r
}

define internal i8 @sign(i32 %order) {
  %is_less = icmp slt i32 %order, 0
  %differs = icmp ne i32 %order, 0
  %one = zext i1 %differs to i8
  %r = select i1 %is_less, i8 -1, i8 %one
  ret i8 %r
}

; With the first eight bytes, of which the first is the most significant.
define internal { iptr, i64 } @written(iptr %result, ptr %target) {
entry:
  br label %next
next:
  %index = phi i32 [ 0, %entry ], [ %more, %next ]
  %before = phi i64 [ 0, %entry ], [ %bytes, %next ]
  %at = getelementptr i8, ptr %target, i32 %index
  %byte = load i8, ptr %at
  %low = zext i8 %byte to i64
  %high = shl i64 %before, 8
  %bytes = or i64 %high, %low
  %more = add i32 %index, 1
  %is_last = icmp eq i32 %more, 8
  br i1 %is_last, label %done, label %next
done:
  %half = insertvalue { iptr, i64 } poison, iptr %result, 0
  %both = insertvalue { iptr, i64 } %half, i64 %bytes, 1
  ret { iptr, i64 } %both
}

declare iptr @strnlen(ptr, iptr)
declare iptr @wcslen(ptr)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, iptr)
declare ptr @memrchr(ptr, i32, iptr)
declare ptr @strstr(ptr, ptr)
declare ptr @strpbrk(ptr, ptr)
declare iptr @strspn(ptr, ptr)
declare iptr @strcspn(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, iptr)
declare i32 @atoi(ptr)
declare i64 @atoll(ptr)
declare i32 @abs(i32)
declare iptr @labs(iptr)
declare i32 @ffs(i32)
declare i32 @ffsll(i64)
declare i32 @fls(i32)
declare i32 @isdigit(i32)
declare i32 @isascii(i32)
declare i32 @toascii(i32)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strncpy(ptr, ptr, iptr)
declare ptr @stpncpy(ptr, ptr, iptr)
declare ptr @strcat(ptr, ptr)
declare ptr @strncat(ptr, ptr, iptr)
declare iptr @strlcpy(ptr, ptr, iptr)
declare iptr @strlcat(ptr, ptr, iptr)
declare ptr @mempcpy(ptr, ptr, iptr)
declare ptr @memccpy(ptr, ptr, i32, iptr)
declare ptr @__strcpy_chk(ptr, ptr, iptr)
declare ptr @__memset_chk(ptr, i32, iptr, iptr)
declare i64 @strtoull(ptr, ptr, i32)
declare i64 @strtoll(ptr, ptr, i32)
declare i32 @snprintf(ptr, iptr, ptr, ...)
declare i32 @__sprintf_chk(ptr, i32, iptr, ptr, ...)
