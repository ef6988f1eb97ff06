# void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.machine z13
	.globl	fill_registers
	.type	fill_registers, @function
fill_registers:
	.irp	n, 0, 1, 3, 4, 5
	rllg	%r2, %r2, 7
	lgr	%r\n, %r2
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	rllg	%r2, %r2, 7
	vlvgp	%v\n, %r2, %r3
	.endr
	br	%r14
