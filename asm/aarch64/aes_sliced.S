/* AES-256 without tables, bit-sliced over eight blocks in the layout of Käsper and Schwabe
 * ("Faster and timing-attack resistant AES-GCM"): bit j of byte k in vB is bit B of byte k in
 * block j.
 *
 *   x0 sliced round keys, x1 out, x2 in; x3 the shuffles, w4 rounds left
 *   v0-v7      the state
 *   v8-v31     spare; the S-box uses them all
 *
 * The S-box leaves out its constant 0x63. MixColumns maps a state of equal bytes to itself, so
 * round keys 1 to 14 can carry the constant instead, in both directions. */
#include "common.inc"

#define ROUNDS 14
#define ROUND_KEY 128

        .section .rodata
        .balign 16
shuffles:
#define SHIFT_ROWS 0
        .byte   0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11
#define INVERSE_SHIFT_ROWS 16
        .byte   0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3
#define NEXT_ROW 32
        .byte   1, 2, 3, 0, 5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12
        .text

/* ---- SubBytes ---- */

/* name = a op b, kept in `register` */
.macro gate name, op, a, b, register
        wire_\name .req \register
        v\op    wire_\name, wire_\a, wire_\b
.endm

        wire_u0 .req v7
        wire_u1 .req v6
        wire_u2 .req v5
        wire_u3 .req v4
        wire_u4 .req v3
        wire_u5 .req v2
        wire_u6 .req v1
        wire_u7 .req v0

/* The circuit and its names are from Boyar and Peralta, "A new combinational logic minimization
 * technique with applications to cryptology". Inputs u and outputs s count from the top bit. The
 * gates are ordered so that few need the result of the one before. */
subroutine sub_bytes
        /* Into the tower field */
        gate    y14, eor, u3,  u5,  v8
        gate    y13, eor, u0,  u6,  v9
        gate    y9,  eor, u0,  u3,  v10
        gate    y12, eor, y13, y14, v11
        gate    t0,  eor, u1,  u2,  v12
        gate    t1,  eor, u4,  y12, v13
        gate    y1,  eor, t0,  u7,  v14
        gate    y20, eor, t1,  u1,  v15
        gate    y15, eor, t1,  u5,  v13
        gate    y11, eor, y20, y9,  v16
        gate    y8,  eor, u0,  u5,  v17
        gate    y5,  eor, y1,  u6,  v18
        gate    y10, eor, y15, t0,  v19
        gate    y16, eor, t0,  y11, v12
        gate    y4,  eor, y1,  u3,  v20
        gate    y2,  eor, y1,  u0,  v21
        gate    y3,  eor, y5,  y8,  v22
        gate    y6,  eor, y15, u7,  v23
        gate    y7,  eor, u7,  y11, v24
        gate    y17, eor, y10, y11, v25
        gate    y19, eor, y10, y8,  v26
        gate    y21, eor, y13, y16, v27
        gate    y18, eor, u0,  y16, v28

        /* The norm, in GF(16) */
        gate    t2,  and, y12, y15, v29
        gate    t3,  and, y3,  y6,  v30
        gate    t5,  and, y4,  u7,  v31
        gate    t7,  and, y13, y16, v1
        gate    t8,  and, y5,  y1,  v2
        gate    t10, and, y2,  y7,  v3
        gate    t12, and, y9,  y11, v4
        gate    t13, and, y14, y17, v5
        gate    t15, and, y8,  y10, v6
        gate    t4,  eor, t3,  t2,  v30
        gate    t6,  eor, t5,  t2,  v29
        gate    t9,  eor, t8,  t7,  v31
        gate    t11, eor, t10, t7,  v1
        gate    t14, eor, t13, t12, v2
        gate    t16, eor, t15, t12, v3
        gate    t17, eor, t4,  t14, v30
        gate    t18, eor, t6,  t16, v29
        gate    t19, eor, t9,  t14, v31
        gate    t20, eor, t11, t16, v1
        gate    t21, eor, t17, y20, v15
        gate    t22, eor, t18, y19, v26
        gate    t23, eor, t19, y21, v27
        gate    t24, eor, t20, y18, v28

        /* Its inverse */
        gate    t26, and, t21, t23, v29
        gate    t30, eor, t23, t24, v30
        gate    t31, eor, t22, t26, v31
        gate    t27, eor, t24, t26, v29
        gate    t32, and, t31, t30, v30
        gate    t25, eor, t21, t22, v15
        gate    t33, eor, t32, t24, v30
        gate    t28, and, t25, t27, v31
        gate    t35, eor, t27, t33, v1
        gate    t29, eor, t28, t22, v26
        gate    t36, and, t24, t35, v28
        gate    t34, eor, t23, t33, v27
        gate    t38, eor, t27, t36, v29
        gate    t37, eor, t36, t34, v27
        gate    t39, and, t29, t38, v28
        gate    t40, eor, t25, t39, v15

        /* The inverse in GF(256) */
        gate    t42, eor, t29, t33, v28
        gate    t41, eor, t40, t37, v29
        gate    t43, eor, t29, t40, v31
        gate    t44, eor, t33, t37, v1
        gate    t45, eor, t42, t41, v2
        gate    z0,  and, t44, y15, v13
        gate    z1,  and, t37, y6,  v23
        gate    z2,  and, t33, u7,  v0
        gate    z3,  and, t43, y16, v12
        gate    z4,  and, t40, y1,  v14
        gate    z5,  and, t29, y7,  v24
        gate    z6,  and, t42, y11, v16
        gate    z7,  and, t45, y17, v25
        gate    z8,  and, t41, y10, v19
        gate    z9,  and, t44, y12, v11
        gate    z10, and, t37, y3,  v22
        gate    z11, and, t33, y4,  v20
        gate    z12, and, t43, y13, v9
        gate    z13, and, t40, y5,  v15
        gate    z14, and, t29, y2,  v18
        gate    z15, and, t42, y9,  v10
        gate    z16, and, t45, y14, v8
        gate    z17, and, t41, y8,  v17

        /* Back, and through the affine map */
        gate    t46, eor, z15, z16, v10
        gate    t50, eor, z2,  z12, v21
        gate    t53, eor, z0,  z3,  v13
        gate    t49, eor, z9,  z10, v11
        gate    t52, eor, z7,  z8,  v19
        gate    t54, eor, z6,  z7,  v16
        gate    t57, eor, t50, t53, v21
        gate    t58, eor, z4,  t46, v25
        gate    t59, eor, z3,  t54, v12
        gate    t61, eor, z14, t57, v16
        gate    t62, eor, t52, t58, v18
        gate    t63, eor, t49, t58, v11
        gate    t48, eor, z5,  z13, v15
        gate    t64, eor, z4,  t59, v14
        gate    t65, eor, t61, t62, v16
        gate    t66, eor, z1,  t63, v19
        gate    t47, eor, z10, z11, v20
        gate    t51, eor, z2,  z5,  v22
        gate    t55, eor, z16, z17, v8
        gate    t56, eor, z12, t48, v9
        gate    t60, eor, t46, t57, v10
        gate    t67, eor, t64, t65, v17
        gate    s3,  eor, t53, t66, v4
        gate    s0,  eor, t59, t63, v7
        gate    s6,  eor, t56, t62, v1
        gate    s7,  eor, t48, t60, v0
        gate    s4,  eor, t51, t66, v3
        gate    s5,  eor, t47, t65, v2
        gate    s1,  eor, t64, s3,  v6
        gate    s2,  eor, t55, t67, v5
end_function sub_bytes

/* Bit b becomes the sum of bits b + 2, b + 5 and b + 7. */
.macro undo_affine_map
        veor    v16, v2, v5
        veor    v17, v3, v6
        veor    v18, v4, v7
        veor    v19, v5, v0
        veor    v20, v6, v1
        veor    v21, v7, v2
        veor    v22, v0, v3
        veor    v23, v1, v4
        veor    v24, v16, v7
        veor    v7, v23, v6
        veor    v6, v22, v5
        veor    v5, v21, v4
        veor    v4, v20, v3
        veor    v3, v19, v2
        veor    v2, v18, v1
        veor    v1, v17, v0
        mov     v0.16b, v24.16b
.endm

/* The S-box is an inversion and then an affine map, and inversion is its own inverse. */
.macro inverse_sub_bytes
        undo_affine_map
        bl      sub_bytes
        undo_affine_map
.endm

/* ---- The linear steps ---- */

/* "step" on each bit of the state, with two spare registers of its own: in v16-v23 and v24-v31. */
.macro each_bit step
        \step   v0, v16, v24
        \step   v1, v17, v25
        \step   v2, v18, v26
        \step   v3, v19, v27
        \step   v4, v20, v28
        \step   v5, v21, v29
        \step   v6, v22, v30
        \step   v7, v23, v31
.endm

.macro add_first bit, first, second
        veor    \bit, \bit, \first
.endm

.macro add_second bit, first, second
        veor    \bit, \bit, \second
.endm

.macro shuffle_in_place bit, first, second
        vshuffle \bit, \bit, v8
.endm

.macro next_row_to_first bit, first, second
        vshuffle \first, \bit, v8
.endm

.macro sum_to_second bit, first, second
        veor    \second, \bit, \first
.endm

.macro opposite_row_to_first bit, first, second
        vrol16  \first, \bit
.endm

.macro opposite_row_of_second bit, first, second
        vrol16  \bit, \second
.endm

.macro shift_rows shuffle
        ldr     q8, [x3, #\shuffle]
        each_bit shuffle_in_place
.endm

/* Doubles modulo x^8 + x^4 + x^3 + x + 1, given the bits 0, 2, 3 and 7. The caller renames: each
 * register then stands for the next higher bit. */
.macro times_two bit0, bit2, bit3, bit7
        veor    \bit0, \bit0, \bit7
        veor    \bit2, \bit2, \bit7
        veor    \bit3, \bit3, \bit7
.endm

.macro add_to_state b0, b1, b2, b3, b4, b5, b6, b7
        veor    v0, v0, \b0
        veor    v1, v1, \b1
        veor    v2, v2, \b2
        veor    v3, v3, \b3
        veor    v4, v4, \b4
        veor    v5, v5, \b5
        veor    v6, v6, \b6
        veor    v7, v7, \b7
.endm

/* With s[r] = a[r] + a[r+1]: a[r] = s[r+2] + a[r+1] + 2 s[r] */
.macro mix_columns
        ldr     q8, [x3, #NEXT_ROW]
        each_bit next_row_to_first
        each_bit sum_to_second
        each_bit opposite_row_of_second
        times_two v24, v26, v27, v31
        each_bit add_first
        add_to_state v31, v24, v25, v26, v27, v28, v29, v30
.endm

/* The inverse is a[r] += 4 (a[r] + a[r+2]), followed by MixColumns. */
.macro inverse_mix_columns
        each_bit opposite_row_to_first
        each_bit sum_to_second
        times_two v24, v26, v27, v31
        times_two v31, v25, v26, v30
        add_to_state v30, v31, v24, v25, v26, v27, v28, v29
        mix_columns
.endm

/* Also moves x0 to the next round key, or with a `direction` of -1 to the one before. */
.macro add_round_key direction
        ldp     q16, q17, [x0]
        ldp     q18, q19, [x0, #32]
        ldp     q20, q21, [x0, #64]
        ldp     q22, q23, [x0, #96]
        add     x0, x0, #(\direction * ROUND_KEY)
        each_bit add_first
.endm

/* ---- Slicing ---- */

/* Exchanges the bits of `high` under the mask in v8 with those `distance` further up in `low`. */
.macro swap_bits distance, low, high
        ushr    v16.16b, \low\().16b, #\distance
        shl     v17.16b, \high\().16b, #\distance
        bit     \high\().16b, v16.16b, v8.16b
        bif     \low\().16b, v17.16b, v8.16b
.endm

/* Exchanges bit b of each byte of register j with bit j of that byte of register b. */
subroutine transpose_bits
        movi    v8.16b, #0x55
        swap_bits 1, v0, v1
        swap_bits 1, v2, v3
        swap_bits 1, v4, v5
        swap_bits 1, v6, v7
        movi    v8.16b, #0x33
        swap_bits 2, v0, v2
        swap_bits 2, v1, v3
        swap_bits 2, v4, v6
        swap_bits 2, v5, v7
        movi    v8.16b, #0x0f
        swap_bits 4, v0, v4
        swap_bits 4, v1, v5
        swap_bits 4, v2, v6
        swap_bits 4, v3, v7
end_function transpose_bits

.macro begin_cipher
        open_frame
        adrp    x3, shuffles
        add     x3, x3, :lo12:shuffles
        mov     w4, #ROUNDS
        ld1     {v0.16b-v3.16b}, [x2], #64
        ld1     {v4.16b-v7.16b}, [x2]
        bl      transpose_bits
.endm

.macro end_cipher
        bl      transpose_bits
        st1     {v0.16b-v3.16b}, [x1], #64
        st1     {v4.16b-v7.16b}, [x1]
        close_frame
.endm

/* ---- The cipher ---- */

function aes_encrypt_eight_neon
        begin_cipher
        b       2f
1:      mix_columns
2:      add_round_key 1
        bl      sub_bytes
        shift_rows SHIFT_ROWS
        subs    w4, w4, #1
        b.ne    1b
        add_round_key 1
        end_cipher
end_function aes_encrypt_eight_neon

function aes_decrypt_eight_neon
        begin_cipher
        add     x0, x0, #(ROUNDS * ROUND_KEY)
        add_round_key -1
        b       2f
1:      inverse_mix_columns
2:      shift_rows INVERSE_SHIFT_ROWS
        inverse_sub_bytes
        add_round_key -1
        subs    w4, w4, #1
        b.ne    1b
        end_cipher
end_function aes_decrypt_eight_neon
