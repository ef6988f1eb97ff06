# void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.globl	fill_registers
	.type	fill_registers, @function
fill_registers:
	mov	4(%esp), %eax
	.irp	name, ecx, edx
	ror	$7, %eax
	mov	%eax, %\name
	.endr
	.irp	n, 0,1,2,3,4,5,6,7
	ror	$7, %eax
	movd	%eax, %xmm\n
	pshufd	$0, %xmm\n, %xmm\n
	.endr
	ret
