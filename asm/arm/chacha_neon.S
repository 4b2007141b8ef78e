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
 *   r7        the size of a block
 *   r12, lr   scratch
 *
 * Two quarter rounds run at once, which hides the four cycles that a result takes. */

#include "function.inc"

        use_neon

#define BLOCK 64
#define COUNTER (4 * 12)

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

        vldr    t0l, rotate_8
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

.macro double_round
        quarter_rounds x0, x4, x12, x1, x5, x13
        swap_row_c r5, r6
        quarter_rounds x2, x6, x14, x3, x7, x15
        quarter_rounds x0, x5, x15, x1, x6, x12
        swap_row_c r6, r5
        quarter_rounds x2, x7, x13, x3, x4, x14
.endm

.macro broadcast_word x
        vld1.32 {\x\()l[], \x\()h[]}, [r12]!
.endm

.macro broadcast_state
        mov     r12, r0
.irp x, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, t0, t1, x12, x13, x14, x15
        broadcast_word \x
.endr
        vst1.32 {d28-d31}, [r6:128]
.endm

.macro add_lane_numbers
        vldr    t0l, lane_numbers
        vldr    t0h, lane_numbers + 8
        vadd.i32 x12, x12, t0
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
        vldr    t0l, [r0, #16 * \row]
        vldr    t0h, [r0, #16 * \row + 8]
        vtrn.32 \w0, \w1
        vtrn.32 \w2, \w3
.irp half, \w0\()l, \w1\()l, \w0\()h, \w1\()h
        vadd.i32 \half, \half, t0l
.endr
.irp half, \w2\()l, \w3\()l, \w2\()h, \w3\()h
        vadd.i32 \half, \half, t0h
.endr
        add     r12, r2, #16 * \row
        add     lr, r1, #16 * \row
        load_row t0
        load_row t1
        xor_row t0, \w0\()l, \w2\()l
        xor_row t1, \w1\()l, \w3\()l
        store_row t0
        store_row t1

        load_row t0
        cmp     r3, #3 * BLOCK + 16 * \row
        bls     1f                      /* the data ends before this row of the fourth block */
        load_row t1
        xor_row t1, \w1\()h, \w3\()h
1:      xor_row t0, \w0\()h, \w2\()h
        bls     2f
        add     r12, lr, #BLOCK
        vst1.8  {t1}, [r12]
2:      store_row t0
.endm

        rotate_8_table rotate_8
lane_numbers:
        .word   0, 1, 2, 3

function chacha_neon
        push    {r4-r8, lr}
        ldr     r4, [sp, #6 * 4]
        vpush   {d8-d15}
        sub     sp, sp, #4 * 16 + 8
        add     r5, sp, #8
        bic     r5, r5, #15
        add     r6, r5, #2 * 16
        mov     r7, #BLOCK

3:      broadcast_state
        add_lane_numbers
        mov     r12, r4
4:      double_round
        subs    r12, r12, #2
        bne     4b

        add_lane_numbers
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

        add     sp, sp, #4 * 16 + 8
        vpop    {d8-d15}
        pop     {r4-r8, pc}
end chacha_neon
