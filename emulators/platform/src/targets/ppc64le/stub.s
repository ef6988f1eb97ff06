# See machine/stub.rs. The special registers are LR, CR, XER and FPSCR.
	.macro	registers general, vector
	.irp	n, 1,2,3,4,5,6,7,8,9,10,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\general \n, 8 * \n(11)
	.endr
	.set	n, 0
	.rept	64
	\vector	n, VECTORS + 16 * n(11)
	.set	n, n + 1
	.endr
	.endm

	mflr	0
	bla	HALT

	.org	START - STUB
	b	serve

	.org	HANDLER - STUB
	lis	11, FILE >> 16
	std	4, INFO(11)
	ld	0, 488(5)
	std	0, PC(11)
	b	serve

	.org	HALT - STUB
	lis	11, FILE >> 16
	std	0, SPECIAL(11)
	mflr	0
	std	0, PC(11)
	mfcr	0
	std	0, SPECIAL + 8(11)
	registers std, stxv
	mffs	0
	stfd	0, SPECIAL + 24(11)

serve:	lis	31, FILE >> 16
	li	0, 3			# read
	li	3, 0
	addi	4, 31, COMMAND
	li	5, 56
	sc
	cmpdi	3, 56
	bne	exit
	ld	0, COMMAND(31)
	.irp	n, 3, 4, 5, 6, 7, 8
	ld	\n, COMMAND + 8 * (\n - 2)(31)
	.endr
	cmpdi	0, 0
	beq	resume
	sc
	bns	serve
exit:	li	0, 234
	sc

resume:	mr	11, 31
	lfd	0, SPECIAL + 24(11)
	mtfsf	255, 0
	ld	0, SPECIAL(11)
	mtlr	0
	ld	0, SPECIAL + 8(11)
	mtcr	0
	ld	0, SPECIAL + 16(11)
	mtxer	0
	ld	0, PC(11)
	mtctr	0
	vxor	0, 0, 0
	mtvscr	0			# Altivec keeps subnormals
	registers ld, lxv
	ld	0, 0(11)
	ld	11, 8 * 11(11)
	bctr
