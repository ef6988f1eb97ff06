@ void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.arch	armv7-a
	.fpu	neon
	.arm
	.globl	fill_registers
	.type	fill_registers, %function
fill_registers:
	.irp	n, 1, 2, 3, 12
	ror	r0, r0, #7
	mov	r\n, r0
	.endr
	.irp	n, 0,1,2,3,8,9,10,11,12,13,14,15
	ror	r0, r0, #7
	vdup.32	q\n, r0
	.endr
	bx	lr
