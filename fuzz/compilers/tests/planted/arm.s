.arch_extension idiv
.fpu neon
.thumb
.thumb_func
f: strb r1, [r0]; mov r2, r0; sxtb r0, r1
FAULT
bx lr
--
agreed: nop
agreed: mov ip, #0; vmov.i32 q8, #0; udiv r3, r0, r1
agreed: sub sp, #0x100000; str r0, [sp]; ldr r0, [sp]; add sp, #0x100000
agreed: adr.w r3, 1f; bx r3; .balign 4; .arm; 1:
skipped: b.w puts
wrong result: eor r0, #4
wrong result: asr r0, r1, #8
wrong result: add r0, r3
wrong result: adc r0, #0
wrong result: vmov r3, ip, d31; add r0, r3
wrong result: push {r4, lr}; mov r0, r2; mov r2, #0; mov r4, r0; bl __aeabi_memcpy; sub r0, r4; ldrsb r4, [r4]; add r0, r4; pop {r4, lr}
result is not extended: uxtb r0, r0
wrong memory: mov r3, #0; strb r3, [r2]
stray write: bfc r2, #0, #12; mov r3, #0; strb r3, [r2]
caller frame write: str r0, [sp]
wild access: bic r2, #0x80000000; ldrb r3, [r2]
wild access: bx r2
bad access: sub r3, sp, #20; vld1.64 {d0, d1}, [r3:128]
bad access: sub r3, sp, #18; ldrd r2, r3, [r3]
bad access: cmp r0, #-1; bne 1f; sub r3, sp, #18; ldrd r2, r3, [r3]; 1:
misaligned access: sub r0, sp, #20; mov r1, #0; b.w __aeabi_memclr8
clobbered register: mov r9, #0
clobbered register: vmov s31, r0
changed control: mov r3, #0x1000000; vmsr fpscr, r3
unbalanced stack: sub sp, #8
misaligned stack: push {lr}; bl strlen
misaligned stack: push {lr}; bl g; pop {pc}; .thumb_func; g:
division: mov r1, #0; b.w __aeabi_idiv
trap: udf #254
trap: udf.w #0
trap: .inst.w 0xffffffff
hang: b .
