/* AES-256 on four blocks at once, bit-sliced in 64-bit NEON registers.
 *
 * Slice i holds bit i of all 64 bytes; the byte in a row and column of a block is at bit
 * 16 * row + 4 * column + block. Eight blocks in Q registers would be no faster on a 64-bit
 * datapath, and would spill.
 *
 * The S-box inverts in GF(((2^2)^2)^2) with normal bases (Canright, "A very compact S-box for
 * AES"). Instructions are ordered so that a result has four cycles before its first use. */

#include "function.inc"

        use_neon

#define ROUNDS 14

/* Register map, for the whole file:
 *
 *   d0-d7    x0-x7     the slices
 *   d0-d11   t0-t11    scratch of the inversion, while the slices are in the tower field
 *   d12-d13            the shift counts of ShiftRows
 *   q7-q15   pair0-8   a byte in the tower field: lo0-3 and hi0-3 are its halves in GF(16), and
 *                      lo4-8 and hi4-8 the sums that multiplication needs; elsewhere scratch
 *   r0                 the next round key
 *   r1                 the blocks
 *   r2                 groups of four blocks left
 *   r3                 rounds left
 *   r12                the first round key */

.irp i, 0, 1, 2, 3, 4, 5, 6, 7
        x\i     .req d\i
.endr
.irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
        t\i     .req d\i
.endr
        shift_out .req d12
        shift_in .req d13

.macro name_pair i, pair, low, high
        pair\i  .req \pair
        lo\i    .req \low
        hi\i    .req \high
.endm
        name_pair 0, q7, d14, d15
        name_pair 1, q8, d16, d17
        name_pair 2, q9, d18, d19
        name_pair 3, q10, d20, d21
        name_pair 4, q11, d22, d23
        name_pair 5, q12, d24, d25
        name_pair 6, q13, d26, d27
        name_pair 7, q14, d28, d29
        name_pair 8, q15, d30, d31

/* A product in GF(16) is nine ANDs (Karatsuba, twice): of the four bits, and of five sums. */
.macro karatsuba_sums e0, e1, e2, e3, e4, e5, e6, e7, e8
        veor    \e4, \e0, \e1
        veor    \e6, \e0, \e2
        veor    \e5, \e2, \e3
        veor    \e7, \e1, \e3
        veor    \e8, \e4, \e5
.endm

/* Turns the nine ANDs into the product's four bits, e0-e3. */
.macro karatsuba_combine e0, e1, e2, e3, e4, e5, e6, e7, e8
        veor    \e1, \e1, \e4
        veor    \e6, \e6, \e7
        veor    \e0, \e0, \e4
        veor    \e8, \e8, \e7
        veor    \e2, \e2, \e5
        veor    \e3, \e3, \e5
        veor    \e1, \e1, \e6
        veor    \e0, \e0, \e8
        veor    \e2, \e2, \e8
        veor    \e3, \e3, \e6
.endm

/* t0-t3 = hi * lo + v * (hi + lo)^2. The second term is linear: two ORs in place of ANDs supply
 * most of it, and t9 and t10 the rest. */
.macro norm
        vand    t0, lo0, hi0
        veor    t10, lo0, hi0
        veor    t9, lo7, hi7
        vand    t3, lo3, hi3
        vand    t1, lo1, hi1
        vand    t4, lo4, hi4
        vorr    t6, lo6, hi6
        vand    t7, lo7, hi7
        veor    t0, t0, t9
        vand    t8, lo8, hi8
        vand    t2, lo2, hi2
        vorr    t5, lo5, hi5
        veor    t3, t3, t10
        karatsuba_combine t0, t1, t2, t3, t4, t5, t6, t7, t8
.endm

/* t4-t7 = 1 / t0-t3 in GF(16). Each bit is one of two terms, and t8 chooses which. */
.macro invert_nibble
        vand    t8, t0, t2
        vorr    t9, t1, t3
        vbic    t4, t3, t2
        vorn    t5, t2, t1
        vbic    t6, t1, t0
        veor    t8, t8, t9
        vorn    t7, t0, t3
        vbif    t4, t2, t8
        vbif    t5, t3, t8
        vbif    t6, t0, t8
        vbif    t7, t1, t8
.endm

.macro multiply_pair i, factor
        vand    lo\i, lo\i, \factor
        vand    hi\i, hi\i, \factor
.endm

/* 1 / (hi, lo) = (lo, hi) / norm. The halves stay crossed, and the next change of basis knows. */
.macro invert_byte
        karatsuba_sums pair0, pair1, pair2, pair3, pair4, pair5, pair6, pair7, pair8
        norm
        invert_nibble
        multiply_pair 0, t4
        multiply_pair 1, t5
        karatsuba_sums t4, t5, t6, t7, t0, t1, t2, t3, t8
        multiply_pair 2, t6
        multiply_pair 3, t7
        multiply_pair 4, t0
        multiply_pair 5, t1
        multiply_pair 6, t2
        multiply_pair 7, t3
        multiply_pair 8, t8
        karatsuba_combine pair0, pair1, pair2, pair3, pair4, pair5, pair6, pair7, pair8
.endm

/* The S-box's constant, 0x63. */
.macro add_affine_constant
.irp i, 6, 5, 0, 1
        vmvn    x\i, x\i
.endr
.endm

/* The changes of basis send AES's generator to 0x18 in the tower. Since 1/x = c / (c * x), each
 * may also multiply by any c, and does so by the one that takes the fewest XORs. */
.macro sub_bytes
        /* Into the tower, times 0xe6. */
        veor    lo2, x0, x5
        veor    lo0, x2, x3
        veor    hi0, x1, x5
        veor    hi1, x0, x4
        veor    lo1, x7, x0
        veor    lo0, lo0, x5
        veor    hi0, hi0, x6
        veor    hi2, x1, lo2
        veor    hi3, x2, lo2
        veor    hi1, hi1, x3
        veor    lo1, lo1, hi0
        veor    hi2, hi2, lo0
        veor    hi3, hi3, hi0
        vmov    lo3, x3

        invert_byte

        /* Times 0xe6, out of the tower, and through the affine map. */
        veor    x3, hi0, lo1
        veor    x7, hi1, lo0
        veor    x6, hi3, lo1
        veor    x5, hi3, lo2
        veor    x3, x3, lo0
        veor    x7, x7, hi0
        veor    x6, x6, lo3
        veor    x2, hi1, lo2
        veor    x4, hi2, lo2
        veor    x1, hi1, x3
        veor    x0, x6, hi2
        veor    x5, x5, hi0
        veor    x2, x2, lo3
        veor    x4, x4, x7
        veor    x1, x1, x0
        add_affine_constant
.endm

.macro inverse_sub_bytes
        /* Back through the affine map, into the tower, times 0xb5. */
        add_affine_constant
        veor    lo1, x2, x4
        veor    lo2, x0, x6
        veor    lo0, x3, x4
        veor    hi1, x1, x7
        veor    hi0, x6, x1
        veor    lo3, x5, x4
        veor    lo2, lo2, x7
        veor    hi1, hi1, lo1
        veor    hi2, x1, x5
        veor    hi3, x6, lo1
        veor    lo3, lo3, hi0
        veor    lo0, lo0, hi1
        veor    hi2, hi2, lo2
        veor    hi3, hi3, lo0

        invert_byte

        /* Times 0xb5, and out of the tower. */
        veor    x0, hi0, hi1
        veor    x2, hi1, lo1
        veor    x7, lo3, hi0
        veor    x1, hi3, lo1
        veor    x4, hi0, hi1
        veor    x0, x0, lo1
        veor    x5, lo0, lo1
        veor    x1, x1, x7
        veor    x6, hi3, x7
        veor    x2, x2, lo2
        veor    x4, x4, lo0
        veor    x3, lo3, x1
        veor    x5, x5, hi2
        veor    x6, x6, x0
.endm

/* Rotates each row, a 16-bit lane, by its own count. The counts give the direction. */
.macro shift_rows
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        vshl.u16 lo\i, x\i, shift_in
        vshl.u16 x\i, x\i, shift_out
.endr
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        vorr    x\i, x\i, lo\i
.endr
.endm

/* With s[r] = x[r] + x[r+1] over the rows r: x[r] = x[r+1] + s[r+2] + 2 * s[r]. */
.macro mix_columns
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        vext.8  hi\i, x\i, x\i, #2
.endr
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        veor    lo\i, x\i, hi\i
.endr
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        vrev64.32 x\i, lo\i
.endr
.irp i, 7, 3, 2, 4, 6, 5, 0, 1
        veor    x\i, x\i, hi\i
.endr
        /* Doubling moves each slice up, and the top one comes back as 0x1b. */
        veor    x3, x3, lo7
        veor    x4, x4, lo7
        veor    x7, x7, lo6
        veor    x1, x1, lo7
        veor    x0, x0, lo7
        veor    x2, x2, lo1
        veor    x3, x3, lo2
        veor    x1, x1, lo0
        veor    x4, x4, lo3
        veor    x5, x5, lo4
        veor    x6, x6, lo5
.endm

/* The inverse is x[r] += 4 * (x[r] + x[r+2]), then MixColumns itself. */
.macro inverse_mix_columns
.irp i, 0, 1, 2, 3, 6, 7, 4, 5
        vrev64.32 lo\i, x\i
.endr
.irp i, 6, 7, 0, 1, 2, 3, 4, 5
        veor    lo\i, lo\i, x\i
.endr
        veor    hi0, lo6, lo7
        veor    x3, x3, lo6
        veor    x2, x2, lo7
        veor    x4, x4, lo2
        veor    x5, x5, lo7
        veor    x7, x7, lo5
        veor    x3, x3, lo1
        veor    x2, x2, lo0
        veor    x4, x4, hi0
        veor    x6, x6, lo4
        veor    x5, x5, lo3
        veor    x0, x0, lo6
        veor    x1, x1, hi0
        mix_columns
.endm

.macro add_round_key step
        vldm    r0, {d24-d31}
        add     r0, r0, #\step
        veor    q0, q0, q12
        veor    q1, q1, q13
        veor    q2, q2, q14
        veor    q3, q3, q15
.endm

/* In four pairs of registers, swaps the bits of each first that mask leaves out with the bits of
 * each second that it selects. */
.macro swap_bits distance, mask, i0, j0, i1, j1, i2, j2, i3, j3
        vmov.i8 t8, #\mask
.irp j, \j0, \j1, \j2, \j3
        vshl.i8 lo\j, x\j, #\distance
.endr
.irp i, \i0, \i1, \i2, \i3
        vshr.u8 lo\i, x\i, #\distance
.endr
        vbif    x\i0, lo\j0, t8
        vbif    x\i1, lo\j1, t8
        vbif    x\i2, lo\j2, t8
        vbif    x\i3, lo\j3, t8
        vbit    x\j0, lo\i0, t8
        vbit    x\j1, lo\i1, t8
        vbit    x\j2, lo\i2, t8
        vbit    x\j3, lo\i3, t8
.endm

/* Bit j of a byte of xi trades places with bit i of the same byte of xj. */
.macro transpose_bits
        swap_bits 4, 0x0f, 0, 4, 1, 5, 2, 6, 3, 7
        swap_bits 2, 0x33, 0, 2, 1, 3, 4, 6, 5, 7
        swap_bits 1, 0x55, 0, 1, 2, 3, 4, 5, 6, 7
.endm

/* Before the transposition, x0-x3 hold each block's even columns and x4-x7 its odd ones. */
.macro load_slices
.irp i, 0, 4, 1, 5, 2, 6, 3, 7
        vld1.8  {x\i}, [r1]!
.endr
        sub     r1, r1, #64
        vzip.8  x0, x4
        vzip.8  x1, x5
        vzip.8  x2, x6
        vzip.8  x3, x7
        transpose_bits
.endm

.macro store_slices
        transpose_bits
        vuzp.8  x0, x4
        vuzp.8  x1, x5
        vuzp.8  x2, x6
        vuzp.8  x3, x7
.irp i, 0, 4, 1, 5, 2, 6, 3, 7
        vst1.8  {x\i}, [r1]!
.endr
.endm

        .balign 8
rows_left:
        .short  0, -4, -8, -12
        .short  16, 12, 8, 4

function aes_encrypt_sliced_neon
        vpush   {d8-d15}
        vldr    shift_out, rows_left
        vldr    shift_in, rows_left + 8
        mov     r12, r0
1:      mov     r0, r12
        mov     r3, #ROUNDS
        load_slices
2:      add_round_key 64
        sub_bytes
        shift_rows
        subs    r3, r3, #1
        beq     3f
        mix_columns
        b       2b
3:      add_round_key 64
        store_slices
        subs    r2, r2, #1
        bne     1b
        vpop    {d8-d15}
        bx      lr
end aes_encrypt_sliced_neon

        .balign 8
rows_right:
        .short  0, 4, 8, 12
        .short  -16, -12, -8, -4

function aes_decrypt_sliced_neon
        vpush   {d8-d15}
        vldr    shift_out, rows_right
        vldr    shift_in, rows_right + 8
        add     r12, r0, #64 * ROUNDS
1:      mov     r0, r12
        mov     r3, #ROUNDS
        load_slices
        add_round_key -64
2:      shift_rows
        inverse_sub_bytes
        add_round_key -64
        subs    r3, r3, #1
        beq     3f
        inverse_mix_columns
        b       2b
3:      store_slices
        subs    r2, r2, #1
        bne     1b
        vpop    {d8-d15}
        bx      lr
end aes_decrypt_sliced_neon
