/* Xoodoo on one state in core registers, and Xoofff's compression and expansion around it.
 *
 *   r0-r3     plane 0, a
 *   r4-r7     plane 1, b
 *   r8-r11    plane 2, c
 *   r12, lr   scratch
 *
 * ρ costs nothing. Its shifts rename registers, and its rotations are put off: the assembler keeps
 * what each plane is owed in b_turn and c_turn, and folds it into the next use as an operand. That
 * leaves 49 instructions a round and no spills. A rotated operand is needed a cycle early, so none
 * is the result of the instruction before. */

#include "function.inc"

#define BLOCK 48

/* Where the arguments lie, after `enter`. The kernels keep their variables there. */
#define FIRST 0
#define SECOND 4
#define THIRD 8
#define FOURTH 12
#define FIFTH (14 * 4)
#define SIXTH (FIFTH + 4)

/* Room below them for plane 0. */
#define SPILL 16

.macro enter
        push    {r0-r12, lr}
.endm

.macro leave
        add     sp, sp, #4 * 4
        pop     {r4-r12, pc}
.endm

.macro parity p, a, b, c
        rotated eor, \p, \a, \b, b_turn
        rotated eor, \p, \p, \c, c_turn
.endm

/* Makes a parity into θ's effect, but for a rotation by 5. */
.macro effect p
        rotated eor, \p, \p, \p, 9
.endm

/* Adds the effect e to a column, and meanwhile makes the parity `next` into the next effect. */
.macro add_effect e, a, b, c, next
        rotated eor, \a, \a, \e, 5
        rotated eor, \b, \b, \e, 5-b_turn
.ifnb \next
        effect  \next
.endif
        rotated eor, \c, \c, \e, 5-c_turn
.endm

.macro theta b0, b1, b2, b3, c0, c1, c2, c3
        parity  r12, r3, \b3, \c3
        rotated eor, lr, r0, \b0, b_turn
        effect  r12
        rotated eor, lr, lr, \c0, c_turn
        add_effect r12, r0, \b0, \c0, lr
        parity  r12, r1, \b1, \c1
        add_effect lr, r1, \b1, \c1, r12
        parity  lr, r2, \b2, \c2
        add_effect r12, r2, \b2, \c2, lr
        add_effect lr, r3, \b3, \c3
.endm

/* x ^= ~y & z, in two columns. Each plane is followed by the rotation that it is owed. */
.macro chi_plane x0, x1, x_turn, y0, y1, y_turn, z0, z1, z_turn
        rotated bic, r12, \z0, \y0, \y_turn-\z_turn
        rotated bic, lr, \z1, \y1, \y_turn-\z_turn
        rotated eor, \x0, \x0, r12, \z_turn-\x_turn
        rotated eor, \x1, \x1, lr, \z_turn-\x_turn
.endm

/* On three bits, χ gives the same whether it reads the old values or the new. */
.macro chi a0, a1, b0, b1, c0, c1
        chi_plane \a0, \a1, 0, \b0, \b1, b_turn, \c0, \c1, c_turn
        chi_plane \b0, \b1, b_turn, \c0, \c1, c_turn, \a0, \a1, 0
        chi_plane \c0, \c1, c_turn, \a0, \a1, 0, \b0, \b1, b_turn
.endm

/* One round for each constant. */
.macro rounds b0, b1, b2, b3, c0, c1, c2, c3, constant, more:vararg
        theta   \b0, \b1, \b2, \b3, \c0, \c1, \c2, \c3
        .set    c_turn, c_turn + 11             /* ρ west, with b shifted from here on */
        eor     r0, r0, #\constant              /* ι */
        chi     r2, r3, \b1, \b2, \c2, \c3
        chi     r0, r1, \b3, \b0, \c0, \c1
        .set    b_turn, b_turn + 1              /* ρ east, with c shifted from here on */
        .set    c_turn, c_turn + 8
.ifnb \more
        rounds  \b3, \b0, \b1, \b2, \c2, \c3, \c0, \c1, \more
.endif
.endm

/* Takes a plain state. Leaves plane 1 in r6, r7, r4, r5, and planes 1 and 2 owed their rotations.
 * Changes r12 and lr, but not the flags. */
.macro six_rounds name, constants:vararg
subroutine \name
        push    {lr}
        .set    b_turn, 0
        .set    c_turn, 0
        rounds  r4, r5, r6, r7, r8, r9, r10, r11, \constants
        pop     {pc}
end \name
.endm

        six_rounds first_rounds, 0x058, 0x038, 0x3c0, 0x0d0, 0x120, 0x014
        six_rounds last_rounds, 0x060, 0x02c, 0x380, 0x0f0, 0x1a0, 0x012

/* Makes the state plain again after six rounds. */
.macro settle
        ror     r12, r4, #(32 - b_turn) & 31
        ror     lr, r5, #(32 - b_turn) & 31
        ror     r4, r6, #(32 - b_turn) & 31
        ror     r5, r7, #(32 - b_turn) & 31
        mov     r6, r12
.irp c, r8, r9, r10, r11
        ror     \c, \c, #(32 - c_turn) & 31
.endr
        mov     r7, lr
.endm

/* The pointer to the state waits on the stack, and the flags say how many rounds. */
function xoodoo_armv6
        push    {r0, r4-r11, lr}
        cmp     r1, #12
        ldm     r0, {r0-r11}
        bne     1f
        bl      first_rounds
        settle
1:      bl      last_rounds
        settle
        pop     {r12}
        stm     r12, {r0-r11}
        pop     {r4-r11, pc}
end xoodoo_armv6

/* Data is loaded word by word, since ldm needs alignment. */
.macro load_data y, w0, w1, w2, w3
        ldr     \w0, [lr, #16 * \y]
        ldr     \w1, [lr, #16 * \y + 4]
        ldr     \w2, [lr, #16 * \y + 8]
        ldr     \w3, [lr, #16 * \y + 12]
.endm

.macro load_mask y, w0, w1, w2, w3
        ldr     \w0, [r12, #4 * \y]
        ldr     \w1, [r12, #4 * \y + 12]
        ldr     \w2, [r12, #4 * \y + 24]
        ldr     \w3, [r12, #4 * \y + 36]
.endm

/* to = x ^ rol(y, turn), for four words each */
.macro xor_plane to0, to1, to2, to3, x0, x1, x2, x3, y0, y1, y2, y3, turn=0
        rotated eor, \to0, \x0, \y0, \turn
        rotated eor, \to1, \x1, \y1, \turn
        rotated eor, \to2, \x2, \y2, \turn
        rotated eor, \to3, \x3, \y3, \turn
.endm

.macro load_masked_plane y, w0, w1, w2, w3
        load_mask \y, r8, r9, r10, r11
        load_data \y, \w0, \w1, \w2, \w3
        xor_plane \w0, \w1, \w2, \w3, \w0, \w1, \w2, \w3, r8, r9, r10, r11
.endm

/* The state is the block at lr plus the mask at r12. The last plane has no registers to spare. */
.macro load_masked_block
        load_masked_plane 0, r0, r1, r2, r3
        load_masked_plane 1, r4, r5, r6, r7
        ldr     r8, [lr, #32]
        ldr     r10, [r12, #8]
        ldr     r9, [lr, #36]
        ldr     r11, [r12, #20]
        eor     r8, r8, r10
        ldr     r10, [lr, #40]
        eor     r9, r9, r11
        ldr     r11, [lr, #44]
        ldr     lr, [r12, #32]
        ldr     r12, [r12, #44]
        eor     r10, r10, lr
        eor     r11, r11, r12
.endm

/* Applies a macro to each plane after six rounds, with r0-r3 as its scratch. */
.macro for_each_plane step
        stm     sp, {r0-r3}
        \step   1, r6, r7, r4, r5, b_turn
        ldm     sp, {r4-r7}
        \step   2, r8, r9, r10, r11, c_turn
        \step   0, r4, r5, r6, r7, 0
.endm

/* The plane at lr is the one at r12 plus w. */
.macro accumulate_plane y, w0, w1, w2, w3, turn
        ldrd    r0, r1, [r12, #16 * \y]
        ldrd    r2, r3, [r12, #16 * \y + 8]
        xor_plane r0, r1, r2, r3, r0, r1, r2, r3, \w0, \w1, \w2, \w3, \turn
        strd    r0, r1, [lr, #16 * \y]
        strd    r2, r3, [lr, #16 * \y + 8]
.endm

/* The data at lr gains w and the mask at r12. */
.macro expand_plane y, w0, w1, w2, w3, turn
        load_mask \y, r0, r1, r2, r3
        xor_plane \w0, \w1, \w2, \w3, r0, r1, r2, r3, \w0, \w1, \w2, \w3, \turn
        load_data \y, r0, r1, r2, r3
        xor_plane r0, r1, r2, r3, r0, r1, r2, r3, \w0, \w1, \w2, \w3
        str     r0, [lr, #16 * \y]
        str     r1, [lr, #16 * \y + 4]
        str     r2, [lr, #16 * \y + 8]
        str     r3, [lr, #16 * \y + 12]
.endm

/*   FIRST    x
 *   SECOND   the sum so far: start, and then x
 *   THIRD    the block's mask
 *   FOURTH   the block
 *   FIFTH    blocks left
 *   SIXTH    last */
function xoofff_compress_armv6
        enter
        sub     sp, sp, #SPILL
1:      ldr     r0, [sp, #SPILL + FIFTH]
        ldr     r12, [sp, #SPILL + THIRD]
        ldr     lr, [sp, #SPILL + FOURTH]
        subs    r0, r0, #1
        str     r0, [sp, #SPILL + FIFTH]
        add     r2, r12, #4
        add     r3, lr, #BLOCK
        ldreq   lr, [sp, #SPILL + SIXTH]
        strd    r2, r3, [sp, #SPILL + THIRD]
        load_masked_block
        bl      last_rounds
        ldr     r12, [sp, #SPILL + SECOND]
        ldr     lr, [sp, #SPILL + FIRST]
        for_each_plane accumulate_plane
        str     lr, [sp, #SPILL + SECOND]
        bne     1b
        add     sp, sp, #SPILL
        leave
end xoofff_compress_armv6

/* Stores the state at lr, rolled by rolle. */
.macro store_rolled
        and     r12, r4, r8
        stm     lr!, {r4-r11}
        rotated eor, r12, r12, r0, 5
        rotated eor, r12, r12, r4, 13
        eor     r12, r12, #7
        stm     lr, {r1-r3, r12}
.endm

/*   FIRST    y
 *   SECOND   mask
 *   THIRD    the block
 *   FOURTH   blocks left
 *   FIFTH    last */
function xoofff_expand_armv6
        enter
        sub     sp, sp, #SPILL
1:      ldr     lr, [sp, #SPILL + FIRST]
        subs    r3, r3, #1
        str     r3, [sp, #SPILL + FOURTH]
        ldreq   r2, [sp, #SPILL + FIFTH]
        str     r2, [sp, #SPILL + THIRD]
        ldm     lr, {r0-r11}
        store_rolled
        bl      last_rounds
        ldr     r12, [sp, #SPILL + SECOND]
        ldr     lr, [sp, #SPILL + THIRD]
        for_each_plane expand_plane
        ldr     r3, [sp, #SPILL + FOURTH]
        add     r2, lr, #BLOCK
        bne     1b
        add     sp, sp, #SPILL
        leave
end xoofff_expand_armv6
