/* ChaCha on five blocks at once: four across the NEON lanes, and one in core registers.
 *
 * A double round takes 112 NEON instructions and 96 scalar ones. An addition cannot rotate its
 * operand, so a second scalar block would cost more than it brings.
 *
 *   v0-v15            naX, nbX, ncX, ndX   rows a to d of four blocks
 *   w5-w17, w19-w21   caX, cbX, ccX, cdX   those of the fifth
 *   v24-v27           ntX   spare, one per column
 *   v31               the shuffle that rotates by 8
 *   w4, w26           rounds, and rounds left */
#include "common.inc"

        name_row na, v0, v1, v2, v3
        name_row nb, v4, v5, v6, v7
        name_row nc, v8, v9, v10, v11
        name_row nd, v12, v13, v14, v15
        name_row nt, v24, v25, v26, v27
        name_row ca, w5, w6, w7, w8
        name_row cb, w9, w10, w11, w12
        name_row cc, w13, w14, w15, w16
        name_row cd, w17, w19, w20, w21

        .section .rodata
        .balign 16
constants:
        .byte   ROL8_INDICES
        .word   0, 1, 2, 3
        .text

/* Loads v31, and the lanes' numbers into v30. */
.macro load_constants
        adrp    x22, constants
        add     x22, x22, :lo12:constants
        ldp     q31, q30, [x22]
.endm

/* ---- Rounds ---- */

.macro neon_quarter_round x
        V       vadd na\x, na\x, nb\x
        V       veor nd\x, nd\x, na\x
        V       vrol16 nd\x, nd\x
        V       vadd nc\x, nc\x, nd\x
        V       veor nt\x, nb\x, nc\x
        weave_rol nb\x, nt\x, 12
        V       vadd na\x, na\x, nb\x
        V       veor nd\x, nd\x, na\x
        V       vshuffle nd\x, nd\x, v31
        V       vadd nc\x, nc\x, nd\x
        V       veor nt\x, nb\x, nc\x
        weave_rol nb\x, nt\x, 7
.endm

/* a += b; d = rol(d ^ a, bits) */
.macro core_mix a, b, d, bits
        S       add \a, \a, \b
        S       eor \d, \d, \a
        S       ror \d, \d, #(32 - \bits)
.endm

.macro core_quarter_round x
        core_mix ca\x, cb\x, cd\x, 16
        core_mix cc\x, cd\x, cb\x, 12
        core_mix ca\x, cb\x, cd\x, 8
        core_mix cc\x, cd\x, cb\x, 7
.endm

/* Columns, and then diagonals, which become columns when the rows are shifted. */
.macro double_round strand, quarter_round, b, c, d
        each_column \strand, \quarter_round
        shift_row \b, 3
        shift_row \c, 2
        shift_row \d, 1
        each_column \strand, \quarter_round
        shift_row \b, 1
        shift_row \c, 2
        shift_row \d, 3
.endm

.macro all_rounds lanes
        mov     w26, w4
1:      weave
        .if     \lanes
        double_round V, neon_quarter_round, nb, nc, nd
        .endif
        double_round S, core_quarter_round, cb, cc, cd
        S       subs w26, w26, #2
        end_weave
        b.ne    1b
.endm

subroutine chacha_rounds_4_1
        all_rounds 4
end_function chacha_rounds_4_1

/* ---- Rows in and out ---- */

.macro broadcast_row row, from
        V       dup \row\()0.4s, \from\().s[0]
        V       dup \row\()1.4s, \from\().s[1]
        V       dup \row\()2.4s, \from\().s[2]
        V       dup \row\()3.4s, \from\().s[3]
.endm

.macro move_core_row op, row, base, offset
        S       \op \row\()0, \row\()1, [\base, #\offset]
        S       \op \row\()2, \row\()3, [\base, #(\offset + 8)]
.endm

/* row = row op the 16 bytes at base + offset, by way of w22-w25 */
.macro combine_core_row op, row, base, offset
        S       ldp w22, w23, [\base, #\offset]
        S       ldp w24, w25, [\base, #(\offset + 8)]
        S       \op \row\()0, \row\()0, w22
        S       \op \row\()1, \row\()1, w23
        S       \op \row\()2, \row\()2, w24
        S       \op \row\()3, \row\()3, w25
.endm

/* Constants and key, from the state at x0 */
.macro load_core_key
        move_core_row ldp, ca, x0, 0
        move_core_row ldp, cb, x0, 16
        move_core_row ldp, cc, x0, 32
.endm

/* The same from v16-v18 */
.macro broadcast_key
        broadcast_row na, v16
        broadcast_row nb, v17
        broadcast_row nc, v18
.endm

.macro transpose_row row
        weave_transpose \row\()0, \row\()1, \row\()2, \row\()3, nt
.endm

/* ---- The stream ---- */

/* After transposition, block x is naX, nbX, ncX, ndX. Adds the initial state and the input. */
.macro finish_neon_block x
        V       ldp q24, q25, [x2, #(64 * \x)]
        V       ldp q26, q27, [x2, #(64 * \x + 32)]
        V       vadd na\x, na\x, v16
        V       vadd nb\x, nb\x, v17
        V       vadd nc\x, nc\x, v18
        V       vadd nd\x, nd\x, v19
        V       veor v24, v24, na\x
        V       veor v25, v25, nb\x
        V       veor v26, v26, nc\x
        V       veor v27, v27, nd\x
        V       stp q24, q25, [x1, #(64 * \x)]
        V       stp q26, q27, [x1, #(64 * \x + 32)]
.endm

.macro finish_core_row row, offset
        combine_core_row add, \row, x0, \offset
        combine_core_row eor, \row, x27, \offset
        move_core_row stp, \row, x28, \offset
.endm

/* x0 state, x1 out, x2 in, x3 groups, w4 rounds
 *
 *   v16-v19    the state, whose word 12 is the counter of the group's first block
 *   v29, v30   what a group adds to v19, and the lanes' numbers
 *   x27, x28   the fifth block's input and output */
function chacha_five_neon
        open_frame
        load_constants
        ld1     {v16.4s-v19.4s}, [x0]
        mov     w22, #5
        fmov    s29, w22
.Lgroup:
        weave
        broadcast_row nd, v19
        broadcast_key
        V       vadd nd0, nd0, v30
        move_core_row ldp, cd, x0, 48
        load_core_key
        S       add cd0, cd0, #4
        S       add x27, x2, #256
        S       add x28, x1, #256
        end_weave

        bl      chacha_rounds_4_1

        weave
        V       vadd nd0, nd0, v30
        transpose_row na
        transpose_row nb
        transpose_row nc
        transpose_row nd
        .irp    x, 0, 1, 2, 3
        finish_neon_block \x
        .endr
        V       vadd v19, v19, v29
        S       add cd0, cd0, #4
        finish_core_row ca, 0
        finish_core_row cb, 16
        finish_core_row cc, 32
        finish_core_row cd, 48
        end_weave

        add     x1, x1, #320
        add     x2, x2, #320
        subs    x3, x3, #1
        str     s19, [x0, #48]
        b.ne    .Lgroup
        close_frame
end_function chacha_five_neon

/* ---- HChaCha: x0 state, x1 subkeys, x2 nonces, w3 rounds ---- */

function hchacha_five_neon
        open_frame
        load_constants
        ld1     {v16.4s-v18.4s}, [x0]
        mov     w4, w3
        weave
        V       ld4 {v12.4s-v15.4s}, [x2]
        broadcast_key
        load_core_key
        move_core_row ldp, cd, x2, 64
        end_weave

        bl      chacha_rounds_4_1

        weave
        transpose_row na
        transpose_row nd
        V       stp q0, q12, [x1]
        V       stp q1, q13, [x1, #32]
        V       stp q2, q14, [x1, #64]
        V       stp q3, q15, [x1, #96]
        move_core_row stp, ca, x1, 128
        move_core_row stp, cd, x1, 144
        end_weave
        close_frame
end_function hchacha_five_neon

function hchacha_one_neon
        open_frame
        mov     w4, w3
        weave
        load_core_key
        move_core_row ldp, cd, x2, 0
        end_weave
        all_rounds 0
        weave
        move_core_row stp, ca, x1, 0
        move_core_row stp, cd, x1, 16
        end_weave
        close_frame
end_function hchacha_one_neon
