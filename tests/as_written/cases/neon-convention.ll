; NEON's convention keeps no predicate, although its symbols are marked as SVE's are.
; expect: 0 --compiler llc-22 --target sve

declare aarch64_vector_pcs <2 x i64> @next(<2 x i64>)

define aarch64_vector_pcs <2 x i64> @twice(<2 x i64> %x) {
  %y = call aarch64_vector_pcs <2 x i64> @next(<2 x i64> %x)
  %z = add <2 x i64> %x, %y
  ret <2 x i64> %z
}
