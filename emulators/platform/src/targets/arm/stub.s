@ See machine/stub.rs. The special registers are APSR and FPSCR.
	.arch	armv7-a
	.fpu	neon
	.arm
	mov	ip, #FILE
	str	pc, [ip, #PC]
	ldr	pc, [pc, #-4]
	.long	HALT

	.org	START - STUB
	b	serve

	.org	HANDLER - STUB
	mov	ip, #FILE
	str	r1, [ip, #INFO]
	ldr	r0, [r2, #92]
	str	r0, [ip, #PC]
	b	serve

	.org	HALT - STUB
	stm	ip, {r0-lr}
	vmrs	r0, fpscr
	str	r0, [ip, #SPECIAL + 8]
	add	r0, ip, #FLOATS
	vstm	r0, {d0-d15}

serve:	mov	ip, #FILE
	mov	r7, #3			@ read
	mov	r0, #0
	add	r1, ip, #COMMAND
	mov	r2, #28
	svc	0
	cmp	r0, r2
	bne	exit
	ldr	r7, [r1], #4
	ldm	r1, {r0-r5}
	cmp	r7, #0
	beq	resume
	svc	0
	cmn	r0, #4096
	bls	serve
exit:	mov	r7, #248
	svc	0

resume:	add	r0, ip, #FLOATS
	vldm	r0!, {d0-d15}
	vldm	r0, {d16-d31}
	ldr	r0, [ip, #SPECIAL]
	msr	APSR_nzcvqg, r0
	ldr	r0, [ip, #SPECIAL + 8]
	vmsr	fpscr, r0
	ldr	r0, [ip, #PC]
	str	r0, [ip, #4 * 15]
	ldm	ip, {r0-pc}
