.intel_syntax noprefix
f: mov edx, [esp+4]; movsx eax, byte ptr [esp+8]; mov [edx], al
FAULT
ret
--
agreed: nop
agreed: mov dword ptr [esp+8], 0; xorps xmm7, xmm7; inc ecx; fld1; fstp st(0)
agreed: mov ecx, gs:[20]; cmp ecx, gs:[20]; jne __stack_chk_fail_local
agreed: sub esp, 0x10000c; movaps [esp], xmm0; add esp, 0x10000c
skipped: jmp puts
wrong result: xor eax, 4
wrong result: add al, [esp+9]
wrong result: add al, cl
wrong result: adc al, 0
wrong result: movd ecx, xmm7; add al, cl
wrong memory: mov byte ptr [edx], 0
stray write: and edx, -4096; mov byte ptr [edx], 0
caller frame write: mov [esp+12], eax
wild access: and edx, 0x7fffffff; mov cl, [edx]
wild access: jmp edx
bad access: movaps xmm0, [esp]
load below stack: mov [esp-4], eax; mov eax, [esp-4]
clobbered register: xor esi, esi
changed control: std
changed control: fld1
unbalanced stack: ret 4
misaligned stack: call strlen
division: xor ecx, ecx; div ecx
trap: ud2
illegal-code: lock imul ecx, ecx
illegal-code: int 0x80
illegal-code: xor ecx, ecx; mov gs, ecx
hang: jmp f
