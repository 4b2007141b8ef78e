/* What every 32-bit ARM kernel shares. kernels.h has the functions' contracts.
 *
 * The code is A32, whatever the C around it is, and finds its constants relative to pc. */

        .section .note.GNU-stack, "", %progbits

        .text
        .syntax unified
        .arch   armv6
        .arm

/* The object still claims only ARMv6: a linker that saw ARMv7 would use it in its own stubs. */
.macro use_neon
        .arch   armv7-a
        .fpu    neon
        .object_arch armv6
.endm

/* A function of this file alone, with the calling convention that its comment gives. The symbol's
 * type tells the linker to switch state when Thumb code calls it. */
.macro subroutine name
        .type   \name, %function
        .balign 8
\name:
.endm

.macro function name
        .global \name
        .hidden \name
        subroutine \name
.endm

.macro end name
        .size   \name, . - \name
.endm

/* target = first op rol(second, amount), for any amount that the assembler can compute. */
.macro rotated op, target, first, second, amount
.if (\amount) & 31
        \op     \target, \first, \second, ror #((32 - (\amount)) & 31)
.else
        \op     \target, \first, \second
.endif
.endm

/* Two NEON rotations, interleaved to hide each other's latency. No target may be a source. */
.macro rotate_pair to0, to1, from0, from1, amount
        vshl.i32 \to0, \from0, #\amount
        vshl.i32 \to1, \from1, #\amount
        vsri.32 \to0, \from0, #32 - \amount
        vsri.32 \to1, \from1, #32 - \amount
.endm

/* Names a Q register, and its halves with l and h appended. */
.macro name_vector name, vector, low, high
        \name   .req \vector
        \name\()l .req \low
        \name\()h .req \high
.endm

/* The indices with which vtbl rotates two words left by 8, at half the cost of two shifts. */
.macro rotate_8_table name
        .balign 8
\name:  .byte   3, 0, 1, 2, 7, 4, 5, 6
.endm
