/* ChaCha on four consecutive blocks, one per 32-bit lane.
 *
 *   q0-q7     x0-x7      rows a and b
 *   q8-q9     x8-x9      half of row c: words 8 and 9, or 10 and 11; the other half waits in memory
 *   q10-q13   x12-x15    row d
 *   q14-q15   t0-t1      scratch
 *
 *   r0        state
 *   r1        out
 *   r2        in
 *   r3        bytes left
 *   r4        rounds
 *   r5, r6    where words 8 and 9, and 10 and 11, wait
 *   r7        the step from one load to the next
 *   r8        the prepared first round
 *   r12, lr   scratch
 *
 * Two quarter rounds run at once, which hides the four cycles that a result takes. */

#include "function.inc"

        use_neon

#define BLOCK 64
#define ROW 16
#define COUNTER (3 * ROW)

/* Row c, the prepared first round, and room to align them. */
#define FRAME (2 * BLOCK + 8)

        name_vector x0, q0, d0, d1
        name_vector x1, q1, d2, d3
        name_vector x2, q2, d4, d5
        name_vector x3, q3, d6, d7
        name_vector x4, q4, d8, d9
        name_vector x5, q5, d10, d11
        name_vector x6, q6, d12, d13
        name_vector x7, q7, d14, d15
        name_vector x8, q8, d16, d17
        name_vector x9, q9, d18, d19
        name_vector x12, q10, d20, d21
        name_vector x13, q11, d22, d23
        name_vector x14, q12, d24, d25
        name_vector x15, q13, d26, d27
        name_vector t0, q14, d28, d29
        name_vector t1, q15, d30, d31

/* x += y; to = z ^ x, in two quarter rounds. */
.macro add_xor x0, x1, y0, y1, z0, z1, to0, to1
        vadd.i32 \x0, \x0, \y0
        vadd.i32 \x1, \x1, \y1
        veor    \to0, \z0, \x0
        veor    \to1, \z1, \x1
.endm

.macro quarter_rounds a0, b0, d0, a1, b1, d1
        add_xor \a0, \a1, \b0, \b1, \d0, \d1, \d0, \d1
        vrev32.16 \d0, \d0
        vrev32.16 \d1, \d1

        add_xor x8, x9, \d0, \d1, \b0, \b1, t0, t1
        rotate_pair \b0, \b1, t0, t1, 12

        vldr    t0l, .Lrotate_8
        add_xor \a0, \a1, \b0, \b1, \d0, \d1, \d0, \d1
.irp half, \d0\()l, \d0\()h, \d1\()l, \d1\()h
        vtbl.8  \half, {\half}, t0l
.endr

        add_xor x8, x9, \d0, \d1, \b0, \b1, t0, t1
        rotate_pair \b0, \b1, t0, t1, 7
.endm

.macro swap_row_c out, in
        vst1.32 {d16-d19}, [\out:128]
        vld1.32 {d16-d19}, [\in:128]
.endm

.macro column_round
        quarter_rounds x0, x4, x12, x1, x5, x13
        swap_row_c r5, r6
        quarter_rounds x2, x6, x14, x3, x7, x15
.endm

.macro diagonal_round
        quarter_rounds x0, x5, x15, x1, x6, x12
        swap_row_c r6, r5
        quarter_rounds x2, x7, x13, x3, x4, x14
.endm

/* If x is given, it becomes the word at r12 in every lane, and r12 moves on by `step`. */
.macro broadcast x, step
.ifnb \x
        vld1.32 {\x\()l[], \x\()h[]}, [r12], \step
.endif
.endm

/* x += y; z = rol(z ^ x, amount), in one quarter round. That alone would leave NEON idle for half
 * the time, so up to three broadcasts fill the gaps. Changes x15. */
.macro lone_step x, y, z, amount, fill0, fill1, fill2
        vadd.i32 \x, \x, \y
        broadcast \fill0, r7
        veor    x15, \z, \x
        broadcast \fill1, r7
        vshl.i32 \z, x15, #\amount
        broadcast \fill2, r7
        vsri.32 \z, x15, #32 - \amount
.endm

/* Only column 0 of the first round depends on the counter. This does that round once, with a column
 * per lane, and leaves the result at r8, a column after another. */
.macro prepare_first_round
        vldm    r0, {d0-d7}
        lone_step x0, x1, x3, 16
        lone_step x2, x3, x1, 12
        lone_step x0, x1, x3, 8
        lone_step x2, x3, x1, 7
        vst4.32 {d0, d2, d4, d6}, [r8:128]!
        vst4.32 {d1, d3, d5, d7}, [r8:128]
        sub     r8, r8, #2 * ROW
.endm

.macro add_lane_numbers scratch
        vldr    \scratch\()l, .Llane_numbers
        vldr    \scratch\()h, .Llane_numbers + 8
        vadd.i32 x12, x12, \scratch
.endm

/* Runs column 0 from the state, and takes the others as prepared. The diagonal round starts with
 * words 10 and 11, so those go to x8 and x9, and words 8 and 9 through t0 and t1 to memory. */
.macro first_round
        mov     r12, r0
        mov     lr, #ROW
.irp x, x0, x4, t0, x12
        broadcast \x, lr
.endr
        add     r12, r8, #ROW
        mov     r7, #4
        add_lane_numbers t1
        lone_step x0, x4, x12, 16, x1, x5, t1
        lone_step t0, x12, x4, 12, x13, x2, x6
        lone_step x0, x4, x12, 8, x8, x14, x3
        lone_step t0, x12, x4, 7, x7, x9
        broadcast x15, r7
        vst1.32 {d28-d31}, [r5:128]
.endm

/* Loads the next block's row into t. */
.macro load_row t
        vld1.8  {\t}, [r12], r7
.endm

.macro xor_row t, low, high
        veor    \t\()l, \t\()l, \low
        veor    \t\()h, \t\()h, \high
.endm

.macro store_row t
        vst1.8  {\t}, [lr], r7
.endm

/* Adds the input to one row of all four blocks, and XORs it onto the data. After the half
 * transposition, the blocks' words 0 and 1 are in w0l, w1l, w0h, w1h, and 2 and 3 in w2l to w3h. */
.macro finish_row row, w0, w1, w2, w3
        vldr    t0l, [r0, #ROW * \row]
        vldr    t0h, [r0, #ROW * \row + 8]
        vtrn.32 \w0, \w1
        vtrn.32 \w2, \w3
.irp half, \w0\()l, \w1\()l, \w0\()h, \w1\()h
        vadd.i32 \half, \half, t0l
.endr
.irp half, \w2\()l, \w3\()l, \w2\()h, \w3\()h
        vadd.i32 \half, \half, t0h
.endr
        add     r12, r2, #ROW * \row
        add     lr, r1, #ROW * \row
        load_row t0
        load_row t1
        xor_row t0, \w0\()l, \w2\()l
        xor_row t1, \w1\()l, \w3\()l
        store_row t0
        store_row t1

        load_row t0
        cmp     r3, #3 * BLOCK + ROW * \row
        bls     1f                      /* the data ends before this row of the fourth block */
        load_row t1
        xor_row t1, \w1\()h, \w3\()h
1:      xor_row t0, \w0\()h, \w2\()h
        bls     2f
        add     r12, lr, #BLOCK
        vst1.8  {t1}, [r12]
2:      store_row t0
.endm

function chacha_neon
        push    {r4-r8, lr}
        ldr     r4, [sp, #6 * 4]
        vpush   {d8-d15}
        sub     sp, sp, #FRAME
        add     r5, sp, #8
        bic     r5, r5, #15
        add     r6, r5, #2 * ROW
        add     r8, r5, #BLOCK
        prepare_first_round

3:      first_round
        mov     r12, r4
        b       5f

        /* vldr reaches only 1 KiB, so the constants lie in the middle. */
        rotate_8_table .Lrotate_8
.Llane_numbers:
        .word   0, 1, 2, 3

4:      column_round
5:      diagonal_round
        subs    r12, r12, #2
        bne     4b

        mov     r7, #BLOCK
        add_lane_numbers t0
        finish_row 0, x0, x1, x2, x3
        finish_row 1, x4, x5, x6, x7
        vld1.32 {d0-d3}, [r6:128]
        finish_row 2, x8, x9, x0, x1
        finish_row 3, x12, x13, x14, x15

        ldr     r12, [r0, #COUNTER]
        add     r1, r1, #4 * BLOCK
        add     r2, r2, #4 * BLOCK
        subs    r3, r3, #4 * BLOCK
        add     r12, r12, #4
        str     r12, [r0, #COUNTER]
        bhi     3b

        add     sp, sp, #FRAME
        vpop    {d8-d15}
        pop     {r4-r8, pc}
end chacha_neon
