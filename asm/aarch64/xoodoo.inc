/* Xoodoo on up to six states at once: four across the NEON lanes, and two in core registers.
 *
 * A NEON round takes 86 instructions and a scalar round 49, so two scalar states fit beside the
 * four on a core that issues one instruction of each kind per cycle.
 *
 *   v0-v11             nYX    word a[Y][X] of four states
 *   w0-w11             caYX   the fifth state
 *   w12-w17, w19-w24   cbYX   the sixth state
 *   v24-v27, v28-v31   ntX, nuX   spare, one of each per column
 *   w25-w28            tX     spare, one per column
 *   x29, w30           the table of round constants, and this round's
 *   v12-v23            not touched: Xoofff keeps its sums there
 *
 * Each state lies in its registers column by column, as in a window: word k = 3X + Y is in vk,
 * ca_k or cb_k. */

.macro name_core_state s, r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11
        name_row \s\()0, \r0, \r3, \r6, \r9
        name_row \s\()1, \r1, \r4, \r7, \r10
        name_row \s\()2, \r2, \r5, \r8, \r11
        name_row \s\()_, \r0, \r1, \r2, \r3
        \s\()_4 .req \r4
        \s\()_5 .req \r5
        \s\()_6 .req \r6
        \s\()_7 .req \r7
        \s\()_8 .req \r8
        \s\()_9 .req \r9
        \s\()_10 .req \r10
        \s\()_11 .req \r11
.endm

        name_row n0, v0, v3, v6, v9
        name_row n1, v1, v4, v7, v10
        name_row n2, v2, v5, v8, v11
        name_row nt, v24, v25, v26, v27
        name_row nu, v28, v29, v30, v31
        name_core_state ca, w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11
        name_core_state cb, w12, w13, w14, w15, w16, w17, w19, w20, w21, w22, w23, w24
        name_row t, w25, w26, w27, w28

/* Per round: its constant in four lanes and the shuffle of ρ east, so that one load gets both. */
#define ROUND_ENTRY 32
.macro round_constants constants:vararg
        .irp    c, \constants
        .word   \c, \c, \c, \c
        .byte   ROL8_INDICES
        .endr
.endm

        .section .rodata
        .balign 32
first_six_rounds:
        round_constants 0x058, 0x038, 0x3c0, 0x0d0, 0x120, 0x014
last_six_rounds:
        round_constants 0x060, 0x02c, 0x380, 0x0f0, 0x1a0, 0x012
        .text

/* ---- A round in NEON ---- */

/* nt = rol(p, 5) ^ rol(p, 14), where p is the column's parity */
.macro neon_theta_effect x
        V       veor nt\x, n0\x, n1\x
        V       veor nt\x, nt\x, n2\x
        weave_rol nu\x, nt\x, 9
        V       veor nu\x, nu\x, nt\x
        weave_rol nt\x, nu\x, 5
.endm

.macro neon_theta_rho_west x
        V       veor n0\x, n0\x, nt\x
        V       veor n1\x, n1\x, nt\x
        V       veor nt\x, n2\x, nt\x
        weave_rol n2\x, nt\x, 11
.endm

/* χ may use the planes that it has already changed. It leaves plane 1 in nt. */
.macro neon_chi x
        V       vbic nt\x, n2\x, n1\x
        V       veor n0\x, n0\x, nt\x
        V       vbic nt\x, n0\x, n2\x
        V       veor nt\x, n1\x, nt\x
        V       vbic n1\x, nt\x, n0\x
        V       veor n2\x, n2\x, n1\x
.endm

.macro neon_rho_east x
        weave_rol n1\x, nt\x, 1
        V       vshuffle n2\x, n2\x, v29
.endm

.macro neon_round round
        each_column V, neon_theta_effect
        shift_row nt, 1
        V       ldp q28, q29, [x29, #(ROUND_ENTRY * \round)]
        each_column V, neon_theta_rho_west
        shift_row n1, 1
        V       veor n00, n00, v28      /* ι */
        each_column V, neon_chi
        shift_row n1, 3                 /* the row is dead, so it may go back to its registers */
        each_column V, neon_rho_east
        shift_row n2, 2
.endm

/* ---- A round in core registers ----
 *
 * No rotation has an instruction of its own. Planes 1 and 2 are owed a left rotation by `owed1`
 * and `owed2` bits, which the shifter applies whenever they are operands. */

#define ROL(bits) ror #((64 - (bits)) & 31)

/* t = p ^ rol(p, 9), which is owed 5 bits */
.macro core_theta_effect x, s, owed1, owed2
        S       eor t\x, \s\()0\x, \s\()1\x, ROL(\owed1)
        S       eor t\x, t\x, \s\()2\x, ROL(\owed2)
        S       eor t\x, t\x, t\x, ROL(9)
.endm

.macro core_theta x, s, owed1, owed2
        S       eor \s\()0\x, \s\()0\x, t\x, ROL(5)
        S       eor \s\()1\x, \s\()1\x, t\x, ROL(5 - \owed1)
        S       eor \s\()2\x, \s\()2\x, t\x, ROL(5 - \owed2)
.endm

/* Afterwards nothing is owed. */
.macro core_chi x, s, owed1, owed2
        S       bic t\x, \s\()2\x, \s\()1\x, ROL(\owed1 - \owed2)
        S       eor \s\()0\x, \s\()0\x, t\x, ROL(\owed2)
        S       bic t\x, \s\()0\x, \s\()2\x, ROL(\owed2)
        S       eor \s\()1\x, t\x, \s\()1\x, ROL(\owed1)
        S       bic t\x, \s\()1\x, \s\()0\x
        S       eor \s\()2\x, t\x, \s\()2\x, ROL(\owed2)
.endm

.macro core_round s, owed1, owed2
        each_column S, core_theta_effect, \s, \owed1, \owed2
        shift_row t, 1
        each_column S, core_theta, \s, \owed1, \owed2
        shift_row \s\()1, 1             /* ρ west, which also owes plane 2 another 11 bits */
        S       eor \s\()00, \s\()00, w30       /* ι */
        each_column S, core_chi, \s, \owed1, (\owed2+11)
        shift_row \s\()2, 2             /* ρ east, which owes 1 and 8 bits */
.endm

/* Pays the last round's rotations, and undoes six shifts of plane 1. */
.macro core_settle s
        S       ror t0, \s\()10, #31
        S       ror t1, \s\()11, #31
        S       ror \s\()10, \s\()12, #31
        S       ror \s\()11, \s\()13, #31
        S       mov \s\()12, t0
        S       mov \s\()13, t1
        shift_row \s\()1, 2
        each_column S, core_rotate_plane_2, \s
.endm

.macro core_rotate_plane_2 x, s
        S       ror \s\()2\x, \s\()2\x, #24
.endm

/* ---- The permutations ---- */

.macro woven_round lanes, cores, round, owed1, owed2
        .if     \lanes
        neon_round \round
        .endif
        .if     \cores >= 1
        S       ldr w30, [x29, #(ROUND_ENTRY * \round)]
        core_round ca, \owed1, \owed2
        .endif
        .if     \cores == 2
        core_round cb, \owed1, \owed2
        .endif
.endm

/* Defines six rounds for 0 or 4 states in the lanes and up to 2 in core registers. */
.macro define_rounds lanes, cores
subroutine xoodoo_rounds_\lanes\()_\cores
        str     x30, [sp, #-16]!
        weave
        woven_round \lanes, \cores, 0, 0, 0
        .irp    round, 1, 2, 3, 4, 5
        woven_round \lanes, \cores, \round, 1, 8
        .endr
        S       ldr x30, [sp], #16
        .if     \cores >= 1
        core_settle ca
        .endif
        .if     \cores == 2
        core_settle cb
        .endif
        end_weave
end_function xoodoo_rounds_\lanes\()_\cores
.endm

        define_rounds 4, 2
        define_rounds 4, 0
        define_rounds 0, 2
        define_rounds 0, 1

/* Six rounds on the states in the registers. Changes every spare register, x29 and x30. */
.macro permute lanes, cores, constants=last_six_rounds
        adrp    x29, \constants
        add     x29, x29, :lo12:\constants
        bl      xoodoo_rounds_\lanes\()_\cores
.endm
