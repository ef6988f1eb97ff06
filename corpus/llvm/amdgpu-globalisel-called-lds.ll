; `llc` of LLVM 22, for gfx1030 with GlobalISel, puts a trap before a function's use of a variable in
; the LDS, if just one kernel calls the function. That kernel is in a finding's `shader.ll`.
; target: wave32
; llc-flags: -O2 -global-isel
; wrong-in: 19 22
; right-in: 14 16
; run: @f()
@word = addrspace(3) global i32 undef

define void @f() {
  store i32 1, ptr addrspace(3) @word
  ret void
}
