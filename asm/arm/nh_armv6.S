/* NH in core registers. There are too few for four passes at once, so a chunk is swept four times:
 * for two passes at a time, and for words 0 and 2 or words 1 and 3 of each 16-byte unit. Of two
 * passes, the second one's key is the first one's for the next unit.
 *
 *   r0         the next words of key
 *   r1         the hash
 *   r2         the next words of the chunk
 *   r3         bytes left in the chunk
 *   r4-r7      the sums of two passes
 *   r8-r11     two words of key for each
 *   r12, lr    two words of the chunk */

#include "function.inc"

#define UNIT 16

/* The first pass's key is in k0 and k2. The second one's is loaded into next0 and next2. */
.macro hash_unit k0, k2, next0, next2
        ldr     lr, [r2, #8]
        ldr     r12, [r2], #UNIT
        ldr     \next2, [r0, #8]
        ldr     \next0, [r0], #UNIT
        add     \k2, \k2, lr
        add     \k0, \k0, r12
        add     lr, lr, \next2
        add     r12, r12, \next0
        umlal   r4, r5, \k0, \k2
        umlal   r6, r7, r12, lr
        subs    r3, r3, #UNIT
.endm

/* Adds to the sums, and then leaves r0, r2 and r3 as it found them. */
subroutine sweep
        push    {r0, r2, r3, lr}
        ldr     r9, [r0, #8]
        ldr     r8, [r0], #UNIT
1:      hash_unit r8, r9, r10, r11
        beq     2f
        hash_unit r10, r11, r8, r9
        bne     1b
2:      pop     {r0, r2, r3, pc}
end sweep

.macro two_passes
.irp sum, r4, r5, r6, r7
        mov     \sum, #0
.endr
        bl      sweep
        add     r0, r0, #4
        add     r2, r2, #4
        bl      sweep
        add     r0, r0, #2 * UNIT - 4
        sub     r2, r2, #4
.irp sum, r4, r5, r6, r7
        str     \sum, [r1], #4
.endr
.endm

function nh_chunk_armv6
        push    {r4-r12, lr}
        two_passes
        two_passes
        pop     {r4-r12, pc}
end nh_chunk_armv6
