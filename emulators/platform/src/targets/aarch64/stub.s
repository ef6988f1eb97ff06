// See machine/stub.rs. The special registers are NZCV and FPCR.
	.arch	armv8-a+sve
	.macro	general access
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	\access	x\n, [x16, 8 * \n]
	.endr
	.endm

	adr	x17, .
	ldr	w16, 1f
	br	x16
1:	.long	HALT

	.org	START - STUB
	b	serve

	.org	HANDLER - STUB
	mov	x16, FILE
	ldr	x17, [x2, 440]
	stp	x17, x1, [x16, PC]
	b	serve

	.org	HALT - STUB
	mov	x16, FILE
	str	x17, [x16, PC]
	general	str
	mov	x0, sp
	str	x0, [x16, 8 * 31]
	mrs	x0, fpcr
	str	x0, [x16, SPECIAL + 8]
	.irp	n, 0, 1, 2, 8, 9, 10, 11, 12, 13, 14, 15
	str	q\n, [x16, VECTORS + 256 * \n]
	.endr

serve:	mov	x16, FILE
	mov	x8, 63			// read
	mov	x0, 0
	add	x1, x16, COMMAND
	mov	x2, 56
	svc	0
	cmp	x0, x2
	b.ne	exit
	ldp	x8, x0, [x16, COMMAND]
	ldp	x1, x2, [x16, COMMAND + 16]
	ldp	x3, x4, [x16, COMMAND + 32]
	ldr	x5, [x16, COMMAND + 48]
	cbz	x8, resume
	svc	0
	tbz	x0, 63, serve
exit:	mov	x8, 94
	svc	0

resume:	add	x0, x16, VECTORS	// The predicates take their junk from the vectors.
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	ldr	z\n, [x0]
	.if	\n < 16
	ldr	p\n, [x0]
	.endif
	add	x0, x0, 256
	.endr
	ldp	x0, x1, [x16, SPECIAL]
	msr	nzcv, x0
	msr	fpcr, x1
	ldr	x0, [x16, 8 * 31]
	mov	sp, x0
	general	ldr
	ldr	x16, [x16, PC]
	br	x16
