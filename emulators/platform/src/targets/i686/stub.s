# See machine/stub.rs. The special registers are the flags, MXCSR and then the x87 environment.
# If its tags say that the x87's stack is not empty, vector 16 is the one value there.
	.intel_syntax noprefix
	mov	ecx, esp
	mov	esp, FILE + PC + 4
	call	dword ptr [HANDLER - 4]

	.org	START - STUB
	push	0x51			# set_thread_area of a flat segment, in any free entry
	push	0xfffff
	push	THREAD_POINTER
	push	-1
	mov	eax, 243
	mov	ebx, esp
	int	0x80
	pop	eax
	lea	eax, [8 * eax + 3]
	mov	gs, eax
	jmp	serve

	.org	HANDLER - 4 - STUB
	.long	HALT
	mov	eax, [esp + 8]
	mov	[FILE + INFO], eax
	mov	eax, [esp + 12]
	mov	eax, [eax + 76]
	mov	[FILE + PC], eax
	jmp	serve

	.org	HALT - STUB
	.set	place, FILE
	.irp	register, eax, ecx, edx, ebx, ecx, ebp, esi, edi
	mov	[place], \register
	.set	place, place + 4
	.endr
	mov	esp, FILE + SPECIAL + 4
	pushfd
	stmxcsr	[FILE + SPECIAL + 8]
	fnstenv	[FILE + SPECIAL + 16]

serve:	mov	eax, 3			# read
	xor	ebx, ebx
	mov	ecx, FILE + COMMAND
	mov	edx, 28
	int	0x80
	cmp	eax, edx
	jne	exit
	mov	esp, ecx
	.irp	register, eax, ebx, ecx, edx, esi, edi, ebp
	pop	\register
	.endr
	test	eax, eax
	jz	resume
	int	0x80
	cmp	eax, -4096
	jbe	serve
exit:	mov	eax, 252
	int	0x80

resume:	mov	eax, 0xe7		# Resets all state up to AVX-512.
	xor	edx, edx
	xrstor	[FILE + ZEROS]
	ldmxcsr	[FILE + SPECIAL + 8]
	fldcw	[FILE + SPECIAL + 16]
	cmp	word ptr [FILE + SPECIAL + 24], 0xffff
	je	1f
	fld	tbyte ptr [FILE + VECTORS + 16 * 16]
1:
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7
	movups	xmm\n, [FILE + VECTORS + 16 * \n]
	.endr
	mov	esp, FILE + SPECIAL
	popfd
	.set	place, FILE
	.irp	register, eax, ecx, edx, ebx, esp, ebp, esi, edi
	mov	\register, [place]
	.set	place, place + 4
	.endr
	jmp	dword ptr [FILE + PC]
