; The addressing-mode matcher, rebuilt addresses and index chains.

; Only x86-64 has both an index and an offset.
define i32 @scaled_sum(ptr %p, i32 %i) {
  %a = add nsw i32 %i, 3
  %e = sext i32 %a to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %e
  br label %use
use:
  %x = load i32, ptr %q
  store i32 0, ptr %q
  ret i32 %x
}
define i32 @scaled_sum.x86-64(ptr %p, i32 %i) {
  %e = sext i32 %i to i64
  br label %use
use:
  %q = getelementptr i32, ptr %p, i64 %e
  %r = getelementptr i8, ptr %q, i64 12
  %x = load i32, ptr %r
  store i32 0, ptr %r
  ret i32 %x
}
define i32 @scaled_sum.aarch64(ptr %p, i32 %i) {
  %a = add nsw i32 %i, 3
  %e = sext i32 %a to i64
  br label %use
use:
  %q = getelementptr i32, ptr %p, i64 %e
  %x = load i32, ptr %q
  store i32 0, ptr %q
  ret i32 %x
}

; A narrow sum may wrap, so its constant stays out of the offset.
define i32 @narrow_sum(ptr %p, i32 %i) {
  %a = add i32 %i, 3
  %q = getelementptr i32, ptr %p, i32 %a
  br label %use
use:
  %x = load i32, ptr %q
  ret i32 %x
}
define i32 @narrow_sum.all(ptr %p, i32 %i) {
  %a = add i32 %i, 3
  br label %use
use:
  %q = getelementptr i32, ptr %p, i32 %a
  %x = load i32, ptr %q
  ret i32 %x
}

; The address is live anyway, and folding it would keep `%p` live too.
define ptr @escapes(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  br label %use
use:
  store i8 0, ptr %q
  ret ptr %q
}

define i8 @offset_too_far(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 2147483648
  br label %use
use:
  %x = load i8, ptr %q
  ret i8 %x
}

; One extension appears twice in an address.
define i8 @extension_twice(ptr %p, i32 %i) {
  %a = or i32 %i, 1
  %e = sext i32 %a to i64
  %q = getelementptr i8, ptr %p, i64 %e
  %r = getelementptr i8, ptr %q, i64 %e
  br label %use
use:
  %x = load i8, ptr %r
  ret i8 %x
}
define i8 @extension_twice.x86-64(ptr %p, i32 %i) {
  %e = sext i32 %i to i64
  %a = or i64 %e, 1
  br label %use
use:
  %r = getelementptr i16, ptr %p, i64 %a
  %x = load i8, ptr %r
  ret i8 %x
}
define i8 @extension_twice.aarch64(ptr %p, i32 %i) {
  %e = sext i32 %i to i64
  %a = or i64 %e, 1
  %q = getelementptr i8, ptr %p, i64 %a
  br label %use
use:
  %r = getelementptr i8, ptr %q, i64 %a
  %x = load i8, ptr %r
  ret i8 %x
}

; `%a` is an index by its sign, so it must not be widened with zeros.
define i8 @index_by_both_signs(ptr %p, i8 %i) {
  %a = add nuw i8 %i, 100
  %e = zext i8 %a to i64
  %q = getelementptr i8, ptr %p, i8 %a
  %r = getelementptr i8, ptr %q, i64 %e
  %x = load i8, ptr %r
  ret i8 %x
}
define i8 @index_by_both_signs.all(ptr %p, i8 %i) {
  %e = zext i8 %i to i64
  %a = add nuw i64 %e, 100
  %t = trunc i64 %a to i8
  %q = getelementptr i8, ptr %p, i8 %t
  %r = getelementptr i8, ptr %q, i64 %a
  %x = load i8, ptr %r
  ret i8 %x
}

; On AArch64, two chains from one root share its extension.
define void @shared_root(ptr %p, ptr %out, i32 %i) {
  %a = add nsw i32 %i, 1
  %e = sext i32 %a to i64
  %q = getelementptr i8, ptr %p, i64 %e
  store ptr %q, ptr %out
  %b = add nsw i32 %i, 2
  %f = sext i32 %b to i64
  %r = getelementptr i8, ptr %p, i64 %f
  store ptr %r, ptr %p
  ret void
}
define void @shared_root.aarch64(ptr %p, ptr %out, i32 %i) {
  %e = sext i32 %i to i64
  %a = add nsw i64 %e, 1
  %q = getelementptr i8, ptr %p, i64 %a
  store ptr %q, ptr %out
  %b = add nsw i64 %e, 2
  %r = getelementptr i8, ptr %p, i64 %b
  store ptr %r, ptr %p
  ret void
}

; `%e` is first met too deep to be promoted, and becomes the index. The mode must follow when the
; outer use promotes it.
define i8 @index_promoted_later(ptr %p, i32 %i) {
  %a = or i32 %i, 1
  %e = sext i32 %a to i64
  %q = getelementptr i8, ptr %p, i64 %e
  %r = getelementptr i8, ptr %q, i64 0
  %s = getelementptr i8, ptr %r, i64 0
  %t = getelementptr i8, ptr %s, i64 0
  %u = getelementptr i8, ptr %t, i64 %e
  %x = load i16, ptr %u
  ret i8 0
}
define i8 @index_promoted_later.all(ptr %p, i32 %i) {
  %e = sext i32 %i to i64
  %a = or i64 %e, 1
  %q = getelementptr i8, ptr %p, i64 %a
  %r = getelementptr i8, ptr %q, i64 0
  %s = getelementptr i8, ptr %r, i64 0
  %t = getelementptr i8, ptr %s, i64 0
  %u = getelementptr i8, ptr %t, i64 %a
  %x = load i16, ptr %u
  ret i8 0
}

; `%a` is widened by its sign and then with zeros, so `%again` cannot take it as it stands.
define i64 @both_kinds(ptr %p) {
  %x = load i8, ptr %p
  %a = and i8 %x, -2
  %s = sext i8 %a to i32
  %z = zext i32 %s to i64
  %q = getelementptr i8, ptr %p, i64 %z
  store i8 0, ptr %q
  %again = sext i32 %s to i64
  ret i64 %again
}
define i64 @both_kinds.all(ptr %p) {
  %x = load i8, ptr %p
  %s = sext i8 %x to i32
  %z = zext i32 %s to i64
  %a = and i64 %z, 4294967294
  %t = trunc i64 %a to i32
  %q = getelementptr i8, ptr %p, i64 %a
  store i8 0, ptr %q
  %again = sext i32 %t to i64
  ret i64 %again
}
