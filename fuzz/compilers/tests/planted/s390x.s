.machine z13
f: stc %r3, 0(%r2); lgr %r4, %r2; lgbr %r2, %r3
FAULT
br %r14
--
agreed: nop
agreed: stmg %r6, %r15, 48(%r15); stg %r0, 152(%r15); lghi %r5, 0; vzero %v31
agreed: vleig %v8, 0, 1
agreed: ear %r1, %a0; sllg %r1, %r1, 32; ear %r1, %a1; lg %r1, 40(%r1)
agreed: agfi %r15, -0x100000; stg %r2, 0(%r15); lg %r2, 0(%r15); agfi %r15, 0x100000
skipped: jg puts
wrong result: xilf %r2, 4
wrong result: srag %r2, %r3, 8
wrong result: agr %r2, %r5
wrong result: lghi %r0, 0; alcgr %r2, %r0
wrong result: vlgvg %r0, %v31, 1; agr %r2, %r0
result is not extended: llgfr %r2, %r2
wrong memory: mvi 0(%r4), 0
stray write: nill %r4, 0xf000; mvi 0(%r4), 0
caller frame write: stg %r2, 160(%r15)
bad access: llgfr %r4, %r4; ic %r0, 0(%r4)
wild access: br %r4
clobbered register: lghi %r6, 0
clobbered register: ldgr %f15, %r2
changed control: sar %a1, %r2
changed control: srnmb 1
unbalanced stack: aghi %r15, -8
misaligned stack: aghi %r15, -4; jg strlen
division: lghi %r5, 0; dsgr %r0, %r5
trap: j .+2
trap: cgrte %r2, %r2
trap: j .+6
illegal-code: .long 0xffffffff
hang: j .
