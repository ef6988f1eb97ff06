; phizz reads neither function. The stand-in for llc crashes on `fneg ppc_fp128`.
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, [2 x i32] }
@"odd ; name" = global [3 x i8] c"[%;"

declare i32 @personality(...)
declare void @use(i32)

define internal ppc_fp128 @helper(ppc_fp128 %x) #0 {
  %y = fadd ppc_fp128 %x, %x
  ret ppc_fp128 %y
}

define void @crashes(i32 %n, ptr %p) #0 personality ptr @personality {
  %a = add i32 %n, 1 ; a remark
  switch i32 %a, label %join [
    i32 1, label %call
    i32 2, label %join
  ]
call:
  invoke void @use(i32 %a)
      to label %join unwind label %pad
pad:
  %e = landingpad { ptr, i32 }
      cleanup
  resume { ptr, i32 } %e
join:
  %array = phi [2 x i32] [ [i32 1, i32 2], %0 ], [ [i32 1, i32 2], %0 ], [ zeroinitializer, %call ]
  %b = extractvalue [2 x i32] %array, 1
  %x = load ppc_fp128, ptr %p, !nontemporal !0
  %y = call ppc_fp128 @helper(ppc_fp128 %x)
  %z = fneg ppc_fp128 %y
  store ppc_fp128 %z, ptr @"odd ; name"
  call void @use(i32 %b)
  ret void
}

attributes #0 = { noinline }
!0 = !{i32 1}
