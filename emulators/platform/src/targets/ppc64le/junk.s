# void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.abiversion 2
	.machine power9
	.globl	fill_registers
	.type	fill_registers, @function
fill_registers:
	.irp	n, 0,4,5,6,7,8,9,10,11,12
	rotldi	3, 3, 7
	mr	\n, 3
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51
	rotldi	3, 3, 7
	mtvsrdd	\n, 3, 4
	.endr
	blr
