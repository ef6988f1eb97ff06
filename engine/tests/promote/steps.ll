; Each row of the table of legal steps, with its near misses, in the search for extending loads.

define i64 @signed_wrap(ptr %p) {
  %x = load i8, ptr %p
  %a = add nsw i8 %x, -3
  %b = mul nuw nsw i8 %a, %a
  %e = sext i8 %b to i64
  ret i64 %e
}
define i64 @signed_wrap.all(ptr %p) {
  %x = load i8, ptr %p
  %e = sext i8 %x to i64
  %a = add nsw i64 %e, -3
  %b = mul nuw nsw i64 %a, %a
  ret i64 %b
}

; The moved extension must not claim that the load is non-negative.
define i32 @unsigned_wrap(ptr %p) {
  %x = load i8, ptr %p
  %a = lshr exact i8 %x, 1
  %b = sub nuw i8 -3, %a
  %c = xor i8 %b, -128
  %e = zext nneg i8 %c to i32
  ret i32 %e
}
define i32 @unsigned_wrap.all(ptr %p) {
  %x = load i8, ptr %p
  %e = zext i8 %x to i32
  %a = lshr exact i32 %e, 1
  %b = sub nuw i32 253, %a
  %c = xor i32 %b, 128
  ret i32 %c
}

define void @illegal(ptr %p) {
  %x = load i8, ptr %p
  %a = add nuw i8 %x, 1
  %ea = sext i8 %a to i32
  %b = add nsw i8 %x, 1
  %eb = zext i8 %b to i32
  %c = xor i8 %x, -1
  %ec = zext i8 %c to i32
  %d = lshr i8 %x, 1
  %ed = sext i8 %d to i32
  %f = ashr i8 %x, 1
  %ef = sext i8 %f to i32
  %g = sext i8 %x to i16
  %eg = zext i16 %g to i32
  %h = and i8 %x, 7
  %eh = zext i8 %h to i128
  ret void
}

define i32 @undefined(ptr %p) {
  %x = load i8, ptr %p
  %a = or i8 %x, undef
  %e = zext i8 %a to i32
  ret i32 %e
}
define i32 @undefined.all(ptr %p) {
  %x = load i8, ptr %p
  %e = zext i8 %x to i32
  %a = or i32 %e, 0
  ret i32 %a
}

define i32 @masked(ptr %p) {
  %x = load i8, ptr %p
  %s = shl nsw i8 %x, 3
  %e = zext i8 %s to i32
  %m = and i32 %e, 255
  ret i32 %m
}
define i32 @masked.all(ptr %p) {
  %x = load i8, ptr %p
  %e = zext i8 %x to i32
  %s = shl i32 %e, 3
  %m = and i32 %s, 255
  ret i32 %m
}

define i32 @mask_too_wide(ptr %p) {
  %x = load i8, ptr %p
  %s = shl i8 %x, 3
  %e = zext i8 %s to i32
  %m = and i32 %e, 256
  ret i32 %m
}

; The second extension crosses the truncation that the first one left.
define i64 @two_users(ptr %p, ptr %q) {
  %x = load i8, ptr %p
  %a = add nsw i8 %x, 1
  %e = sext i8 %a to i64
  store i8 %a, ptr %q
  %f = sext i8 %a to i64
  %r = mul i64 %e, %f
  ret i64 %r
}
define i64 @two_users.all(ptr %p, ptr %q) {
  %x = load i8, ptr %p
  %e = sext i8 %x to i64
  %a = add nsw i64 %e, 1
  %t = trunc i64 %a to i8
  store i8 %t, ptr %q
  %r = mul i64 %a, %a
  ret i64 %r
}

; Once `%a` is sign-extended, a zext does not cross its truncation.
define i64 @other_kind(ptr %p) {
  %x = load i8, ptr %p
  %a = and i8 %x, -2
  %s = sext i8 %a to i32
  %z = zext i32 %s to i64
  %again = zext i8 %a to i64
  %r = mul i64 %z, %again
  ret i64 %r
}
define i64 @other_kind.all(ptr %p) {
  %x = load i8, ptr %p
  %s = sext i8 %x to i32
  %a = and i32 %s, -2
  %t = trunc i32 %a to i8
  %z = zext i32 %a to i64
  %again = zext i8 %t to i64
  %r = mul i64 %z, %again
  ret i64 %r
}

define i64 @truncated(ptr %p) {
  %x = load i8, ptr %p
  %w = sext i8 %x to i32
  %t = trunc i32 %w to i16
  %e = sext i16 %t to i64
  ret i64 %e
}
define i64 @truncated.all(ptr %p) {
  %x = load i8, ptr %p
  %e = sext i8 %x to i64
  ret i64 %e
}

define void @truncated_too_far(ptr %p) {
  %x = load i16, ptr %p
  %w = sext i16 %x to i32
  %t = trunc i32 %w to i15
  %lost_bit = sext i15 %t to i64
  %u = trunc i32 %w to i16
  %other_kind = zext i16 %u to i64
  %too_narrow = sext i16 %u to i24
  ret void
}

; A free extension does not become two.
define i64 @free(ptr %p, i32 %y) {
  %x = load i32, ptr %p
  %a = add nuw i32 %x, %y
  %e = zext i32 %a to i64
  ret i64 %e
}
