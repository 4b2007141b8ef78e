/* Xoodoo on four states, one per 32-bit lane, wholly in NEON registers.
 *
 *   q0-q11    a00-a23   word a[y][x] of all four states is ayx
 *   q12-q15   t0-t3     scratch
 *
 * On a Cortex-A7 an instruction on Q registers takes two cycles and its result four, so every step
 * works on two columns at once and never waits. A round is 81 such instructions. */

        name_vector a00, q0, d0, d1
        name_vector a01, q1, d2, d3
        name_vector a02, q2, d4, d5
        name_vector a03, q3, d6, d7
        name_vector a10, q4, d8, d9
        name_vector a11, q5, d10, d11
        name_vector a12, q6, d12, d13
        name_vector a13, q7, d14, d15
        name_vector a20, q8, d16, d17
        name_vector a21, q9, d18, d19
        name_vector a22, q10, d20, d21
        name_vector a23, q11, d22, d23
        name_vector t0, q12, d24, d25
        name_vector t1, q13, d26, d27
        name_vector t2, q14, d28, d29
        name_vector t3, q15, d30, d31

/* θ: p and q become the parities of columns i and j. */
.macro theta_parity p, q, i, j
        veor    \p, a0\i, a2\i
        veor    \q, a0\j, a2\j
        veor    \p, \p, a1\i
        veor    \q, \q, a1\j
.endm

/* θ: p = rol(p, 5) ^ rol(p, 14), and likewise q. */
.macro theta_effect p, q, u, v
        rotate_pair \u, \v, \p, \q, 9
        veor    \u, \u, \p
        veor    \v, \v, \q
        rotate_pair \p, \q, \u, \v, 5
.endm

/* θ adds the effects p and q to columns i and j, and ρ west rotates plane 2 on its way back. */
.macro theta_add_rho_west p, q, i, j
        veor    a0\i, a0\i, \p
        veor    a0\j, a0\j, \q
        veor    a1\i, a1\i, \p
        veor    a1\j, a1\j, \q
        veor    \p, \p, a2\i
        veor    \q, \q, a2\j
        rotate_pair a2\i, a2\j, \p, \q, 11
.endm

.macro iota constant
        veor    a00l, a00l, \constant
        veor    a00h, a00h, \constant
.endm

/* χ on columns i and j = i + 2, whose words of plane 1 are bi and bj, and ρ east on their plane 2.
 * Plane 1 is left in ti and tj.
 *
 * Bit selection does χ in five instructions, not six. With t = a ^ b and s = t ^ c:
 *     a' = b ? a : s      c' = b ? s : c      b' = c' ? b : t */
.macro chi_rho_east i, j, bi, bj, ti, tj, si, sj
        veor    \ti, a0\i, \bi
        veor    \tj, a0\j, \bj
        veor    \si, \ti, a2\i
        veor    \sj, \tj, a2\j
        vbif    a0\i, \si, \bi
        vbif    a0\j, \sj, \bj
        vbif    \si, a2\i, \bi
        vbif    \sj, a2\j, \bj
        vldr    a2\j\()h, .Lrotate_8
        vbit    \ti, \bi, \si
        vbit    \tj, \bj, \sj
        vtbl.8  a2\i\()l, {\sj\()l}, a2\j\()h
        vtbl.8  a2\i\()h, {\sj\()h}, a2\j\()h
        vtbl.8  a2\j\()l, {\si\()l}, a2\j\()h
        vtbl.8  a2\j\()h, {\si\()h}, a2\j\()h
.endm

        rotate_8_table .Lrotate_8

/* The constants end at a multiple of 64, which is how the loop knows that it is done. */
        .balign 64
        .skip   16
first_constants:
        .word   0x058, 0x038, 0x3c0, 0x0d0, 0x120, 0x014
last_constants:
        .word   0x060, 0x02c, 0x380, 0x0f0, 0x1a0, 0x012

/* Xoodoo[6] on a00-a23. Changes t0-t3, r12 and the flags. */
subroutine six_rounds
        adr     r12, last_constants
/* Enter here to start from the constant at r12. */
.Lround:
        theta_parity t0, t1, 3, 0
        theta_effect t0, t1, t2, t3
        theta_parity t2, t3, 1, 2
        theta_add_rho_west t0, t1, 0, 1
        theta_effect t2, t3, t0, t1
        vld1.32 {t0l[]}, [r12]!
        theta_add_rho_west t2, t3, 2, 3
        iota    t0l

        /* ρ west shifts plane 1 by the choice of operands here. */
        chi_rho_east 1, 3, a10, a12, t0, t1, t2, t3
        chi_rho_east 0, 2, a13, a11, t2, t3, a10, a12
        rotate_pair a13, a10, t1, t2, 1
        rotate_pair a11, a12, t0, t3, 1

        tst     r12, #63
        bne     .Lround
        bx      lr
end six_rounds
