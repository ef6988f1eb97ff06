# See machine/stub.rs. The special registers are the flags, MXCSR and then the x87 environment.
# If its tags say that the x87's stack is not empty, vector 16 is the one value there.
	.intel_syntax noprefix
	lea	r11, [rip]
	mov	r10d, HALT
	jmp	r10

	.org	START - STUB
	mov	eax, 158		# arch_prctl(ARCH_SET_FS)
	mov	edi, 0x1002
	movabs	rsi, THREAD_POINTER
	syscall
	jmp	serve

	.org	HANDLER - STUB
	mov	[FILE + INFO], rsi
	mov	rax, [rdx + 168]
	mov	[FILE + PC], rax
	jmp	serve

	.org	HALT - STUB
	mov	[FILE + PC], r11
	.set	place, FILE
	.irp	register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	mov	[place], \register
	.set	place, place + 8
	.endr
	mov	esp, FILE + SPECIAL + 8
	pushfq
	stmxcsr	[FILE + SPECIAL + 8]
	fnstenv	[FILE + SPECIAL + 16]
	.irp	n, 0, 1, 2
	movups	[FILE + VECTORS + 16 * \n], xmm\n
	.endr

serve:	xor	eax, eax		# read
	xor	edi, edi
	mov	esi, FILE + COMMAND
	mov	edx, 56
	syscall
	cmp	rax, rdx
	jne	exit
	mov	esp, esi
	.irp	register, rax, rdi, rsi, rdx, r10, r8, r9
	pop	\register
	.endr
	test	eax, eax
	jz	resume
	syscall
	test	rax, rax
	jns	serve
exit:	mov	eax, 231
	syscall

resume:	mov	eax, 0xe7		# Resets all state up to AVX-512.
	xor	edx, edx
	xrstor	[FILE + ZEROS]
	ldmxcsr	[FILE + SPECIAL + 8]
	fldcw	[FILE + SPECIAL + 16]
	cmp	word ptr [FILE + SPECIAL + 24], 0xffff
	je	1f
	fld	tbyte ptr [FILE + VECTORS + 16 * 16]
1:
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movups	xmm\n, [FILE + VECTORS + 16 * \n]
	.endr
	mov	esp, FILE + SPECIAL
	popfq
	.set	place, FILE
	.irp	register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	mov	\register, [place]
	.set	place, place + 8
	.endr
	jmp	qword ptr [FILE + PC]
