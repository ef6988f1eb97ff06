# void fill_registers(uintptr_t junk): leaves junk in the registers that a callee may change.
	.globl	fill_registers
	.type	fill_registers, @function
fill_registers:
	mov	%rdi, %rax
	.irp	name, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	ror	$7, %rax
	mov	%rax, %\name
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	ror	$7, %rax
	movq	%rax, %xmm\n
	punpcklqdq %xmm\n, %xmm\n
	.endr
	ret
