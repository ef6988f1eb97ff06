; phizz can judge none of these, and accuses none.
; expect: 3 --compiler llc-22

target triple = "aarch64-unknown-linux-gnu"

@__stack_chk_guard = global i64 0

declare win64cc void @log(i32, ...)
declare void @fill(ptr, ptr)

define void @floats_in_general_registers(double %x) {
  call win64cc void (i32, ...) @log(i32 1, double %x)
  ret void
}

define void @guard_is_written() sspreq {
  %room = alloca [16 x i8]
  call void @fill(ptr %room, ptr @__stack_chk_guard)
  ret void
}

define void @register_is_reserved() "target-features"="+reserve-x23" {
  %old = call i64 asm sideeffect "", "={x23},{x23}"(i64 5)
  ret void
}

define half @lanes_have_gaps(<vscale x 4 x i1> %mask, <vscale x 4 x half> %x) "target-features"="+sve" {
  %r = call half @llvm.aarch64.sve.fminv.nxv4f16(<vscale x 4 x i1> %mask, <vscale x 4 x half> %x)
  ret half %r
}

define i8 @signs_by_address(i8 %x) "branch-protection-pauth-lr" "sign-return-address"="all" "target-features"="+v9.5a,+pauth-lr" {
  ret i8 %x
}
