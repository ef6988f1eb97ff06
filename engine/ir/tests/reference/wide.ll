; Integers of over 128 bits. Each result is the same under every layout.

; run: @add(0xffffffffffffffffffffffffffffffff, 1) == 0x100000000000000000000000000000000
; run: @add(-1, 1) == 0
; run: @add(0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff, 1)
; gives: Poison;Poison;
define i256 @add(i256 %x, i256 %y) {
  %r = add nsw i256 %x, %y
  ret i256 %r
}

; The widest type has no bit to spare.
; run: @widest(-1, 1023) == {-1, 1, 1024, true}
; run: @widest(3, 1) == {1, 1, 2, false}
define { i8, i8, i16, i1 } @widest(i1024 %x, i1024 %amount) {
  %signed = ashr i1024 %x, %amount
  %unsigned = lshr i1024 %x, %amount
  %count = call i1024 @llvm.ctpop.i1024(i1024 %x)
  %square = call { i1024, i1 } @llvm.umul.with.overflow.i1024(i1024 %x, i1024 %x)
  %a = trunc i1024 %signed to i8
  %b = trunc i1024 %unsigned to i8
  %c = trunc i1024 %count to i16
  %d = extractvalue { i1024, i1 } %square, 1
  %r0 = insertvalue { i8, i8, i16, i1 } poison, i8 %a, 0
  %r1 = insertvalue { i8, i8, i16, i1 } %r0, i8 %b, 1
  %r2 = insertvalue { i8, i8, i16, i1 } %r1, i16 %c, 2
  %r3 = insertvalue { i8, i8, i16, i1 } %r2, i1 %d, 3
  ret { i8, i8, i16, i1 } %r3
}

; run: @divide(-1797010299914431210413179829509605039731475627537851106401, 515377520732011331036461129765621272702107522001) == -3486784401
; run: @divide(0x80000000000000000000000000000000000000000000000000, -1)
; gives: Undefined(Division)
define i200 @divide(i200 %x, i200 %y) {
  %r = sdiv i200 %x, %y
  ret i200 %r
}

; run: @saturate(0x100000000000000000000000000000000, -1) == 0x100000000000000000000000000000000
; run: @saturate(0xffffffffffffffffffffffffffffffff, 1) == 0xffffffffffffffffffffffffffffffff
define i129 @saturate(i129 %x, i129 %y) {
  %r = call i129 @llvm.sadd.sat.i129(i129 %x, i129 %y)
  ret i129 %r
}

; The greatest number of one limb is not taken for a larger one.
; run: @cases(0xffffffffffffffffffffffffffffffff) == 1
; run: @cases(-1) == 2
; run: @cases(-2) == 0
; run: @cases(poison)
; gives: Undefined(Branch)
define i8 @cases(i256 %x) {
  switch i256 %x, label %other [ i256 340282366920938463463374607431768211455, label %limb
                                 i256 -1, label %all ]
limb:
  ret i8 1
all:
  ret i8 2
other:
  ret i8 0
}

; run: @index([i8 1, 2, 3], -1) == 1
; run: @index([i8 1, 2, 3], 0x100000000000000000000000000000000000000000000000001)
; gives: Undefined(
define i8 @index(ptr %p, i256 %index) {
  %middle = getelementptr i8, ptr %p, i8 1
  %q = getelementptr inbounds i8, ptr %middle, i256 %index
  %r = load i8, ptr %q
  ret i8 %r
}

; run: @lane(<1, 2>, 0x100000000000000000000000000000000)
; gives: Poison
define i8 @lane(<2 x i8> %v, i256 %index) {
  %r = extractelement <2 x i8> %v, i256 %index
  ret i8 %r
}

; A bit-field is set in memory that holds nothing yet, and read back with a bit on each side.
; run: @field(0xab)
; gives: 0x156 under 0x1fe;
define i10 @field(i8 %x) {
  %p = alloca i256
  %old = load i256, ptr %p
  %cleared = and i256 %old, -5423250222802456761447532805943805870081
  %wide = zext i8 %x to i256
  %placed = shl i256 %wide, 124
  %new = or i256 %cleared, %placed
  store i256 %new, ptr %p
  %again = load i256, ptr %p
  %down = lshr i256 %again, 123
  %r = trunc i256 %down to i10
  ret i10 %r
}

; run: @extended_undef()
; gives: 0x0 under 0x0;0x0 under 0xff;
define i136 @extended_undef() {
  %r = zext i128 undef to i136
  ret i136 %r
}

; run: @frozen()
; gives: 0x0 under 0x0;0x0 under 0x0;
define i256 @frozen() {
  %r = freeze i256 poison
  ret i256 %r
}

; run: @either()
; gives: 0x1 under 0xffffffffffffffffffffffffffffffff;0x1 under 0xfd;
define i136 @either() {
  %r = select i1 undef, i136 340282366920938463463374607431768211457, i136 1020847100762815390390123822295304634369
  ret i136 %r
}

; An odd width has a value only where it was stored as that type.
; run: @odd([zero 64], -2, false) == -2
; run: @odd([zero 64], -2, true)
; gives: 0x0 under 0x0;0x0 under 0x0;
define i129 @odd(ptr %p, i129 %x, i1 %overwrites) {
  store i129 %x, ptr %p
  br i1 %overwrites, label %overwrite, label %read
overwrite:
  %q = getelementptr i8, ptr %p, i8 8
  store i8 0, ptr %q
  br label %read
read:
  %r = load i129, ptr %p
  ret i129 %r
}

@pair = constant { i8, i192 } { i8 1, i192 -5 }

; run: @global() == {1, -5}
define { i8, i192 } @global() {
  %r = load { i8, i192 }, ptr @pair
  ret { i8, i192 } %r
}

; run: @lanes(<0xffffffffffffffff, 2>, <-1, 3>) == <0xffffffffffffffffffffffffffffffff0000000000000000, 9>
define <2 x i192> @lanes(<2 x i128> %x, <2 x i192> %y) {
  %next = add <2 x i128> %x, splat (i128 1)
  %wide = zext <2 x i128> %next to <2 x i192>
  %r = mul <2 x i192> %wide, %y
  ret <2 x i192> %r
}

; A bitcast is a store and a load.
; run: @regrouped([zero 64], 0x359ba2b98ca11d6864a331b45ae7114c01ffbdcf60cc16e692fb63c6e219) == true
define i1 @regrouped(ptr %p, i256 %x) {
  store i256 %x, ptr %p
  %loaded = load <8 x i32>, ptr %p, align 1
  %cast = bitcast i256 %x to <8 x i32>
  %same = icmp eq <8 x i32> %loaded, %cast
  %r = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %same)
  ret i1 %r
}

; run: @packed([zero 64], <-3, 5>) == <-3, 5>
define <2 x i130> @packed(ptr %p, <2 x i130> %v) {
  store <2 x i130> %v, ptr %p, align 1
  %r = load <2 x i130>, ptr %p, align 1
  ret <2 x i130> %r
}

; The lowest bit breaks a tie far above it.
; run: @to_float(0x100000000000008000000000000000000000000000000000000) == 0x4c70000000000000
; run: @to_float(0x100000000000008000000000000000000000000000000000001) == 0x4c70000000000001
; run: @to_float(-1)
; gives: Poison
define double @to_float(i256 %x) {
  %r = uitofp nneg i256 %x to double
  ret double %r
}

; run: @from_float(0xcc70000000000000) == 0xffffffffffffff00000000000000000000000000000000000000000000000000
; run: @from_float(0x4fe0000000000000)
; gives: Poison;Poison;
define i256 @from_float(double %x) {
  %r = fptosi double %x to i256
  ret i256 %r
}

; Every NaN gives zero, and so do both zeros.
; run: @saturating(<0.0, 1.0>, <0.0, 0.0>) == <0, -1>
define <2 x i160> @saturating(<2 x float> %x, <2 x float> %y) {
  %quotient = fdiv nsz <2 x float> %x, %y
  %size = call <2 x float> @llvm.fabs.v2f32(<2 x float> %quotient)
  %r = call <2 x i160> @llvm.fptoui.sat.v2i160.v2f32(<2 x float> %size)
  ret <2 x i160> %r
}

; run: @returns(-1, -1) == -1
; run: @returns(-1, -2)
; gives: Promise("returned")
define i256 @returns(i256 returned %x, i256 %y) {
  ret i256 %y
}

; run: @in_range(-9) == -9
; run: @in_range(0x100000000000000000000000000000009)
; gives: Poison
define i256 @in_range(i256 range(i256 -10, 10) %x) {
  ret i256 %x
}

; run: @loaded_in_range([i256 -9]) == -9
; run: @loaded_in_range([i256 -11])
; gives: Poison
define i256 @loaded_in_range(ptr %p) {
  %x = load i256, ptr %p, !range !{i256 -10, i256 10}
  ret i256 %x
}
