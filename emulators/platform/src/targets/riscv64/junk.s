# void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.option	arch, +d, +v, +zbb
	.globl	fill_registers
	.type	fill_registers, @function
fill_registers:
	vsetvli	t0, zero, e64, m8, ta, ma
	.irp	n, 0, 8, 16, 24
	rori	a0, a0, 7
	vmv.v.x	v\n, a0
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,10,11,12,13,14,15,16,17,28,29,30,31
	rori	a0, a0, 7
	fmv.d.x	f\n, a0
	.endr
	.irp	n, 5,6,7,11,12,13,14,15,16,17,28,29,30,31
	rori	a0, a0, 7
	mv	x\n, a0
	.endr
	ret
