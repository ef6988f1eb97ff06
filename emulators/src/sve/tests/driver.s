// Runs one instruction at a time on a whole machine state, under QEMU and in the interpreter alike.
//
// The state is at STATE: x0 to x30, sp and the flags; from 1024 the Z and then the P registers;
// and then memory for the instruction to use. x28 is not part of it. The test appends the slots,
// each of which holds an instruction and ends at `finish`.

.macro address register, value
    movz \register, (\value >> 32) & 0xffff, lsl 32
    movk \register, (\value >> 16) & 0xffff, lsl 16
    movk \register, \value & 0xffff
.endm

.macro move_registers move
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,29,30
    \move x\n, [x28, 8 * \n]
    .endr
.endm

.macro move_vectors move
    add x1, x28, 1024
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \move z\n, [x1, \n, mul vl]
    .endr
    add x1, x1, 8192
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \move p\n, [x1, \n, mul vl]
    .endr
.endm

.macro move_saved move
    address x1, SAVED
    .irp n, 19,20,21,22,23,24,25,26,27,28,29,30
    \move x\n, [x1, 8 * \n]
    .endr
    .irp n, 8,9,10,11,12,13,14,15
    \move d\n, [x1, 8 * \n]
    .endr
    \move x2, [x1]
.endm

.macro system_call number
    mov x8, \number
    svc 0
.endm

.macro map start, length
    address x0, \start
    mov x1, \length
    mov x2, 3
    mov x3, 0x32
    mov x4, -1
    mov x5, 0
    system_call 222
.endm

finish:
    address x28, STATE
    move_registers str
    mov x1, sp
    mrs x2, nzcv
    stp x1, x2, [x28, 248]
    move_vectors str
    move_saved ldr
    mov sp, x2
    ret

// Takes the address of a slot.
.org 0x400
run_slot:
    mov x2, sp
    move_saved str
    address x28, STATE
    move_vectors ldr
    ldp x1, x2, [x28, 248]
    mov sp, x1
    msr nzcv, x2
    stp x0, x0, [x28, 272]
    move_registers ldr
    ldr x28, [x28, 272]
    br x28

// For QEMU alone. Reads the states, and then pairs of a slot's address and a state's offset. Writes
// a hash of the state after each.
.global _start
_start:
    map STATE, STATE_BYTES
    map SAVED, 4096
    map RUNTIME, RUNTIME_BYTES
    map INPUT, 0x4000000
    mov x19, x0
    mov x0, 0
    mov x1, x19
    mov x2, 0x4000000
    system_call 63
    add x21, x19, x0
    address x20, (INPUT + ALL_STATES_BYTES)
1:  ldp w0, w1, [x20]
    add x1, x19, x1
    address x22, STATE
    mov x2, STATE_BYTES
2:  subs x2, x2, 8
    ldr x3, [x1, x2]
    str x3, [x22, x2]
    b.ne 2b
    bl run_slot
    mov x0, 0
    mov x2, STATE_BYTES
    address x4, MULTIPLIER
3:  subs x2, x2, 8
    ldr x3, [x22, x2]
    eor x0, x3, x0, ror 29
    mul x0, x0, x4
    b.ne 3b
    str x0, [x20]
    mov x0, 1
    mov x1, x20
    mov x2, 8
    system_call 64
    add x20, x20, 8
    cmp x20, x21
    b.ne 1b
    mov x0, 0
    system_call 93

.org 0x1000
