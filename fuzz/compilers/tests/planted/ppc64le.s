.abiversion 2
f: stb 4, 0(3); mr 5, 3; extsb 3, 4
FAULT
blr
--
agreed: nop
agreed: std 0, 8(1); std 0, 16(1); std 0, -288(1); li 2, 0; crclr 4; crclr 20; xxlxor 51, 51, 51
agreed: xxmrghd 14, 14, 0
agreed: ld 6, -0x7010(13); ld 6, 0(12)
agreed: addis 1, 1, -16; std 3, 0(1); ld 3, 0(1); addis 1, 1, 16
agreed: li 6, -1; lis 7, 0x4008; sldi 7, 7, 32; mtvsrdd 0, 7, 6; xvcvdpsxds 0, 0; mfvsrd 6, 0; addi 6, 6, -3; add 3, 3, 6
agreed: li 6, -1; lis 7, 0x4008; sldi 7, 7, 32; mtvsrdd 33, 6, 7; mtvsrd 0, 3; xvcvdpuxds 34, 33; mfvsrd 3, 0; mfvsrld 6, 34; mfvsrd 7, 34; addi 6, 6, -3; add 3, 3, 6; add 3, 3, 7
skipped: b puts
wrong result: xori 3, 3, 4
wrong result: sradi 3, 4, 8
wrong result: add 3, 3, 11
wrong result: addze 3, 3
wrong result: beq 7, 1f; li 3, 0; 1:
wrong result: mfvsrd 6, 32; add 3, 3, 6
result is not extended: clrldi 3, 3, 32
wrong memory: li 6, 0; stb 6, 0(5)
stray write: clrrdi 5, 5, 12; li 6, 0; stb 6, 0(5)
caller frame write: std 3, 0(1)
caller frame write: std 3, 32(1)
bad access: clrldi 5, 5, 32; lbz 6, 0(5)
wild access: mtctr 5; bctr
clobbered register: li 31, 0
clobbered register: mtvsrd 14, 3
clobbered register: xxmrghd 63, 63, 0
clobbered register: crnot 8, 8
changed control: li 13, 0
changed control: mtfsb1 31
unbalanced stack: addi 1, 1, -16
misaligned stack: addi 1, 1, -8; b strlen
trap: trap
trap: b .+8
illegal-code: .long 1
hang: b .
