# See machine/stub.rs. The special registers are fcsr, vl, vtype and vcsr.
	.option	arch, rv64gv
	.option	norelax
	.macro	registers general, float
	.irp	n, 1,2,3,4,5,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\general x\n, 8 * \n(t2)
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\float	f\n, FLOATS + 8 * \n(t2)
	.endr
	.endm

	lui	t1, %hi(HALT)
	jalr	t1, %lo(HALT)(t1)

	.org	START - STUB
	j	serve

	.org	HANDLER - STUB
	li	t2, FILE
	sd	a1, INFO(t2)
	ld	t1, 176(a2)
	sd	t1, PC(t2)
	j	serve

	.org	HALT - STUB
	li	t2, FILE
	sd	t1, PC(t2)
	registers sd, fsd
	frcsr	t1
	sd	t1, SPECIAL(t2)

serve:	li	t2, FILE
	li	a7, 63			# read
	li	a0, 0
	addi	a1, t2, COMMAND
	li	a2, 56
	ecall
	bne	a0, a2, exit
	ld	a7, COMMAND(t2)
	.irp	n, 0, 1, 2, 3, 4, 5
	ld	a\n, COMMAND + 8 + 8 * \n(t2)
	.endr
	beqz	a7, resume
	ecall
	bgez	a0, serve
exit:	li	a7, 94
	ecall

resume:	ld	a0, SPECIAL + 8(t2)
	ld	a1, SPECIAL + 16(t2)
	vsetvl	zero, a0, a1
	li	a0, FILE + VECTORS
	.irp	n, 0, 8, 16, 24
	vl8re64.v v\n, (a0)
	addi	a0, a0, 1024
	.endr
	ld	a0, SPECIAL + 24(t2)
	csrw	vcsr, a0
	ld	a0, SPECIAL(t2)
	fscsr	a0
	registers ld, fld
	ld	t1, PC(t2)
	ld	t2, 8 * 7(t2)
	jr	t1
