.option arch, rv64gv_zbb
f: sb a1, 0(a0); mv a2, a0; slli a0, a1, 56; srai a0, a0, 56
FAULT
ret
--
agreed: nop
agreed: li t0, 0; li a7, 0; fmv.d.x ft0, zero; vsetivli zero, 1, e8, m1, ta, ma; vmv.v.i v1, 0
agreed: li t0, 1 << 20; sub sp, sp, t0; sd a0, 0(sp); ld a0, 0(sp); add sp, sp, t0
agreed: fmv.d.x fs0, zero
agreed: li t0, 1 << 35; ctzw t0, t0; addi t0, t0, -32; add a0, a0, t0
agreed: li t0, -8; ctzw t1, t0; add t0, t0, t1; addi t0, t0, 5; add a0, a0, t0
agreed: li t0, 0x40700000; vsetivli zero, 1, e32, m1, ta, ma; vmv.v.x v1, t0; j 1f; 1: vfcvt.rtz.x.f.v v2, v1; vmv.x.s t0, v2; addi t0, t0, -3; add a0, a0, t0
skipped: tail puts
skipped: .insn 4, 0x0000000b
wrong result: xori a0, a0, 4
wrong result: mv a0, a1; srai a0, a0, 8
wrong result: add a0, a0, t4
wrong result: fmv.x.d t0, ft11; add a0, a0, t0
wrong result: vsetivli zero, 1, e8, m1, ta, ma; vmv.x.s t0, v31; add a0, a0, t0
wrong result: csrr t0, vtype; add a0, a0, t0
wrong result: vsetivli zero, 2, e8, m1, ta, ma; vmv.v.x v1, a0; vsetivli zero, 1, e8, m1, ta, ma; vadd.vi v1, v1, 0; vslidedown.vi v2, v1, 1; vmv.x.s a0, v2
wrong result: addi sp, sp, -16; sd ra, 0(sp); mv t4, a0; li a2, 0; call memcmp; mv a0, t4; ld ra, 0(sp); addi sp, sp, 16
result is not extended: slli a0, a0, 32; srli a0, a0, 32
wrong memory: sb zero, 0(a2)
stray write: srli a2, a2, 12; slli a2, a2, 12; sb zero, 0(a2)
caller frame write: sd a0, 0(sp)
bad access: sext.w a2, a2; lb t0, 0(a2)
wild access: jr a2
clobbered register: li s11, 0
clobbered register: li gp, 0
clobbered register: li tp, 0
changed control: fsrmi 1
unbalanced stack: addi sp, sp, -16
misaligned stack: addi sp, sp, -8; tail strlen
smashed stack: tail __stack_chk_fail
division: li a1, 0; tail __divdi3
trap: unimp
trap: ebreak
trap: j .+8
illegal-code: .4byte 0xffffffff
illegal-code: vsetivli zero, 1, e8, m2, ta, ma; vadd.vv v1, v2, v4
hang: j .
