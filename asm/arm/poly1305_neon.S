/* Poly1305's polynomial for two messages under one key, one per 32-bit lane, in base 2^26.
 *
 * Blocks go in pairs, h = (h + m) * r^2 + n * r, so that two share a reduction. The limbs of r
 * are at most 2^26, and those of h + m about 2^27 (the top one 1.25 * 2^27). So the carry out of
 * column 2 is below 20 * 2^27, and that out of column 4 below 7.6 * 2^27.
 *
 *   d0-d4     r: limbs 0 to 4, and then limbs 1 to 4 times 5
 *   d5-d9     r^2, likewise
 *   d10-d14   h0-h4   the sums
 *   d15-d19   n0-n4   a block
 *   d20-d21           scratch
 *   q11-q15   col0-4  the columns of the product; before that, blocks as words
 *
 *   r1        the sums in memory
 *   r2, r3    each lane's next block
 *   r12       blocks left
 *   lr        the step from one block to the next */

#include "function.inc"

        use_neon

#define SUM_SIZE 20
#define TOP_BITS 0xfc000000

        h0      .req d10
        h1      .req d11
        h2      .req d12
        h3      .req d13
        h4      .req d14
        n0      .req d15
        n1      .req d16
        n2      .req d17
        n3      .req d18
        n4      .req d19
        carry2  .req d20
        carry4  .req d21
        name_vector col0, q11, d22, d23
        name_vector col1, q12, d24, d25
        name_vector col2, q13, d26, d27
        name_vector col3, q14, d28, d29
        name_vector col4, q15, d30, d31

#define R d0[0], d0[1], d1[0], d1[1], d2[0], d2[1], d3[0], d3[1], d4[0]
#define R_SQUARED d5[0], d5[1], d6[0], d6[1], d7[0], d7[1], d8[0], d8[1], d9[0]

/* Cuts 16 bytes of each lane, in u and v, into the limbs x0-x4. */
.macro split x, u, v
        vtrn.32 \u, \v                  /* words 0 to 3 are now in ul, vl, uh and vh */
        vshl.i32 \x\()1, \v\()l, #6
        vshl.i32 \x\()2, \u\()h, #12
        vshl.i32 \x\()3, \v\()h, #18
        vshr.u32 \x\()4, \v\()h, #8
        vsri.32 \x\()1, \u\()l, #26
        vsri.32 \x\()2, \v\()l, #20
        vsri.32 \x\()3, \u\()h, #14
        vmov    \x\()0, \u\()l
.irp i, 1, 2, 3, 0
        vbic.i32 \x\i, #TOP_BITS
.endr
.endm

.macro load_blocks u, v
        vld1.8  {\u}, [r2], lr
        vld1.8  {\v}, [r3], lr
.endm

/* n = the block + 2^128 */
.macro split_block u, v
        split   n, \u, \v
        vorr.i32 n4, #1 << 24
.endm

.macro add_block
.irp i, 1, 2, 3, 0, 4
        vadd.i32 h\i, h\i, n\i
.endr
.endm

.macro multiply_limb op, limb, k0, k1, k2, k3, k4
        \op     col3, \limb, \k3
        \op     col0, \limb, \k0
        \op     col4, \limb, \k4
        \op     col1, \limb, \k1
        \op     col2, \limb, \k2
.endm

/* The columns become (vmull) or gain (vmlal) x * k. What reaches 2^130 wraps around times 5. */
.macro multiply op, x, k0, k1, k2, k3, k4, s1, s2, s3, s4
        multiply_limb \op, \x\()1, \s4, \k0, \k1, \k2, \k3
        multiply_limb vmlal.u32, \x\()2, \s3, \s4, \k0, \k1, \k2
        multiply_limb vmlal.u32, \x\()3, \s2, \s3, \s4, \k0, \k1
        multiply_limb vmlal.u32, \x\()4, \s1, \s2, \s3, \s4, \k0
        multiply_limb vmlal.u32, \x\()0, \k0, \k1, \k2, \k3, \k4
.endm

/* Carries the columns into h along two chains at once: 3, 4, 0, 1 and 0, 1, 2, 3, 4. Five times
 * carry4 may not fit a word, so h0 takes four times it, and the fifth is shared with h1. */
.macro reduce
        vsra.u64 col4, col3, #26
        vsra.u64 col1, col0, #26
        vmovn.i64 h0, col0
        vshrn.i64 carry4, col4, #26
        vsra.u64 col2, col1, #26
        vmovn.i64 h1, col1
        vmovn.i64 h3, col3
        vshrn.i64 carry2, col2, #26
        vshl.i32 n0, carry4, #2
        vbic.i32 h1, #TOP_BITS
        vbic.i32 h0, #TOP_BITS
        vbic.i32 h3, #TOP_BITS
        vmovn.i64 h4, col4
        vsra.u32 h1, carry4, #26
        vbic.i32 carry4, #TOP_BITS
        vadd.i32 h0, h0, n0
        vadd.i32 h3, h3, carry2
        vmovn.i64 h2, col2
        vadd.i32 h0, h0, carry4
        vbic.i32 h4, #TOP_BITS
        vbic.i32 h2, #TOP_BITS
        vsra.u32 h1, h0, #26
        vsra.u32 h4, h3, #26
        vbic.i32 h0, #TOP_BITS
        vbic.i32 h3, #TOP_BITS
.endm

.macro load_sums
        vld1.32 {col0}, [r1]!
        vld1.32 {n4[0]}, [r1]!
        vld1.32 {col1}, [r1]!
        vld1.32 {n4[1]}, [r1]
        sub     r1, r1, #2 * SUM_SIZE - 4
        split   h, col0, col1
        vsli.32 h4, n4, #24
.endm

/* Back to base 2^32: word i is the low half of column i. */
.macro store_sums
        vshll.u32 col0, h1, #26
        vshll.u32 col1, h2, #20
        vaddw.u32 col0, col0, h0
        vshll.u32 col2, h3, #14
        vsra.u64 col1, col0, #32
        vshll.u32 col3, h4, #8
        vsra.u64 col2, col1, #32
        vtrn.32 col0, col1
        vsra.u64 col3, col2, #32
        vst1.32 {col0l}, [r1]!
        vst1.32 {col2l[0]}, [r1]!
        vst1.32 {col3l}, [r1]!
        vst1.32 {col0h}, [r1]!
        vst1.32 {col2h[0]}, [r1]!
        vst1.32 {col3h}, [r1]!
.endm

function poly1305_pair_neon
        push    {r4, lr}
        ldr     lr, [sp, #8]
        ldr     r12, [sp, #12]
        vpush   {d8-d15}
        vldm    r0, {d0-d9}
        load_sums
        tst     r12, #1
        beq     1f

        load_blocks col0, col1
        split_block col0, col1
        add_block
        multiply vmull.u32, h, R
        subs    r12, r12, #1
        b       2f

1:      load_blocks col0, col1
        load_blocks col2, col3
        split_block col0, col1
        add_block
        split_block col2, col3
        multiply vmull.u32, h, R_SQUARED
        multiply vmlal.u32, n, R
        subs    r12, r12, #2
2:      reduce
        bne     1b

        store_sums
        vpop    {d8-d15}
        pop     {r4, pc}
end poly1305_pair_neon
