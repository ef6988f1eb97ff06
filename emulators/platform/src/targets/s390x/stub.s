# See machine/stub.rs. The special registers are the condition code, a0 and a1 together, and FPC.
	.machine z13
	llilf	%r1, HALT
	basr	%r1, %r1

	.org	START - STUB
	j	serve

	.org	HANDLER - STUB
	llilf	%r1, FILE
	stg	%r3, INFO(%r1)
	mvc	PC(8,%r1), 48(%r4)
	j	serve

	.org	HALT - STUB
	lgr	%r0, %r1
	llilf	%r1, FILE
	stg	%r0, PC(%r1)
	stmg	%r2, %r15, 16(%r1)
	stam	%a0, %a1, SPECIAL + 8(%r1)
	stfpc	SPECIAL + 20(%r1)
	lay	%r2, VECTORS(%r1)
	vstm	%v0, %v15, 0(%r2)

serve:	llilf	%r8, FILE
	lghi	%r2, 0
	la	%r3, COMMAND(%r8)
	lghi	%r4, 56
	svc	3			# read
	cgijne	%r2, 56, exit
	lmg	%r1, %r7, COMMAND(%r8)
	cgije	%r1, 0, resume
	cgijne	%r1, 90, 1f		# mmap takes its arguments in memory.
	la	%r2, COMMAND + 8(%r8)
1:	svc	0
	cgijnl	%r2, 0, serve
exit:	svc	248

resume:	lay	%r2, VECTORS(%r8)
	vlm	%v0, %v15, 0(%r2)
	vlm	%v16, %v31, 256(%r2)
	lam	%a0, %a1, SPECIAL + 8(%r8)
	lfpc	SPECIAL + 20(%r8)
	lg	%r0, SPECIAL(%r8)
	spm	%r0
	lg	%r0, 0(%r8)
	lg	%r1, PC(%r8)
	lmg	%r2, %r15, 16(%r8)
	br	%r1
