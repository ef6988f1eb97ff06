// void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.arch	armv8-a+sve
	.globl	fill_registers
	.type	fill_registers, %function
fill_registers:
	.irp	n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17
	ror	x0, x0, 7
	mov	x\n, x0
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	ror	x0, x0, 7
	.if	SCALABLE
	dup	z\n\().d, x0
	.else
	dup	v\n\().2d, x0
	.endif
	.endr
	.if	SCALABLE
	ptrue	p0.b
	.irp	n, 15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
	cmplt	p\n\().b, p0/z, z0.b, 0
	.endr
	.endif
	ret
