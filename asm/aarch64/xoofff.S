/* Xoodoo, and Xoofff's compression and expansion of whole blocks. kernels.h has the contracts.
 *
 * A group is the blocks that go through the permutation together: the same block of six strings,
 * or up to six consecutive blocks of one. xoodoo.inc maps the registers. The states fill nearly
 * all of them, so pointers live in the frame and visit x25, x26, x29 and x30 between the rounds. */
#include "common.inc"
#include "xoodoo.inc"

#define BLOCK 48

#define DATA (LOCALS + 0)       /* the group's first block */
#define STRIDE (LOCALS + 8)     /* from one block of a group to the next */
#define MASKS (LOCALS + 16)
#define STATES (LOCALS + 24)    /* x or y */
#define GROUPS (LOCALS + 32)    /* groups left or, for one string, blocks left */

/* Six states side by side: where word k of the lanes lies, and that of ca and cb. The pointer is
 * kept in the middle of them, since an offset reaches only 255 bytes. */
#define MIDDLE 144
#define LANES_AT(k) #(24 * (4 * ((k) % 3) + (k) / 3) - MIDDLE)
#define CORES_AT(k) #(24 * (4 * ((k) % 3) + (k) / 3) - MIDDLE + 16)

#define EACH_WORD 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11

/* ---- A state in core registers ---- */

/* "step" for each 16 bytes of a state that lies plane by plane, as a block does. */
.macro by_planes step, s, base, offset=0
        \step   \s\()_0, \s\()_3, \s\()_6, \s\()_9, \base, (\offset)
        \step   \s\()_1, \s\()_4, \s\()_7, \s\()_10, \base, (\offset+16)
        \step   \s\()_2, \s\()_5, \s\()_8, \s\()_11, \base, (\offset+32)
.endm

/* The same for a window, which lies column by column. */
.macro by_window step, s, base, offset=0
        \step   \s\()_0, \s\()_1, \s\()_2, \s\()_3, \base, (\offset)
        \step   \s\()_4, \s\()_5, \s\()_6, \s\()_7, \base, (\offset+16)
        \step   \s\()_8, \s\()_9, \s\()_10, \s\()_11, \base, (\offset+32)
.endm

.macro load_words a, b, c, d, base, offset
        S       ldp \a, \b, [\base, #\offset]
        S       ldp \c, \d, [\base, #(\offset + 8)]
.endm

.macro store_words a, b, c, d, base, offset
        S       stp \a, \b, [\base, #\offset]
        S       stp \c, \d, [\base, #(\offset + 8)]
.endm

.macro xor_from_memory a, b, c, d, base, offset
        load_words t0, t1, t2, t3, \base, \offset
        S       eor \a, \a, t0
        S       eor \b, \b, t1
        S       eor \c, \c, t2
        S       eor \d, \d, t3
.endm

.macro xor_to_memory a, b, c, d, base, offset
        xor_from_memory \a, \b, \c, \d, \base, \offset
        store_words \a, \b, \c, \d, \base, \offset
.endm

/* ---- Four states in NEON registers ---- */

/* Turns four blocks, three registers each, into one state per lane, and back. */
.macro transpose_blocks
        weave_transpose v0, v3, v6, v9, nt
        weave_transpose v1, v4, v7, v10, nu
        weave_transpose v2, v5, v8, v11, nt
.endm

/* to ^= from, for three registers */
.macro xor_three to0, to1, to2, from0, from1, from2
        V       veor \to0, \to0, \from0
        V       veor \to1, \to1, \from1
        V       veor \to2, \to2, \from2
.endm

/* XORs the mask in v12-v14 or v28-v30 onto each of four blocks. */
.macro mask_blocks plane0, plane1, plane2
        xor_three v0, v1, v2, \plane0, \plane1, \plane2
        xor_three v3, v4, v5, \plane0, \plane1, \plane2
        xor_three v6, v7, v8, \plane0, \plane1, \plane2
        xor_three v9, v10, v11, \plane0, \plane1, \plane2
.endm

/* v12-v23 ^= v0-v11 */
.macro xor_to_upper
        xor_three v12, v13, v14, v0, v1, v2
        xor_three v15, v16, v17, v3, v4, v5
        xor_three v18, v19, v20, v6, v7, v8
        xor_three v21, v22, v23, v9, v10, v11
.endm

/* Loads or stores four blocks in v12-v23. x25 points at the first and x26 is the stride. */
.macro move_upper_blocks op
        \op     {v12.16b-v14.16b}, [x25], x26
        \op     {v15.16b-v17.16b}, [x25], x26
        \op     {v18.16b-v20.16b}, [x25], x26
        \op     {v21.16b-v23.16b}, [x25], x26
.endm

/* Loads or stores the lanes' sums, v12-v23, in the six states at x29. */
.macro move_lane_sums op
        .irp    r, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
        \op     q\r, [x29, LANES_AT(\r - 12)]
        .endr
.endm

/* Loads or stores the six states at x29. */
.macro move_six_states lanes_op, cores_op
        .irp    k, EACH_WORD
        V       \lanes_op q\k, [x29, LANES_AT(\k)]
        S       \cores_op ca_\k, cb_\k, [x29, CORES_AT(\k)]
        .endr
.endm

/* ---- Loops ---- */

/* Adds to the pointer in the frame's `slot`, whose present value is in `pointer`. */
.macro advance slot, pointer, bytes
        add     x27, \pointer, #\bytes
        str     x27, [sp, #\slot]
.endm

/* Takes `count` from what is left, or goes to `otherwise` if that is too little. */
.macro take count, otherwise
        ldr     x25, [sp, #GROUPS]
        subs    x25, x25, #\count
        b.lo    \otherwise
        str     x25, [sp, #GROUPS]
.endm

/* Runs "group lanes, cores" over a string's blocks until fewer than four are left. */
.macro groups_with_lanes group
1:      take    6, 2f
        \group  4, 2
        b       1b
2:      take    4, 3f
        \group  4, 0
3:
.endm

/* The rest. A few states are faster in core registers than with lanes idle. */
.macro groups_without_lanes group
        take    2, 4f
        \group  0, 2
4:      take    1, 5f
        \group  0, 1
5:
.endm

/* Files the arguments (states, masks, data, groups, stride) in the frame. */
.macro enter_six_strings
        open_frame
        add     x0, x0, #MIDDLE
        stp     x2, x4, [sp, #DATA]
        stp     x1, x0, [sp, #MASKS]
        str     x3, [sp, #GROUPS]
.endm

/* The same for (states, masks, data, blocks). */
.macro enter_one_string
        open_frame
        mov     x4, #BLOCK
        stp     x2, x4, [sp, #DATA]
        stp     x1, x0, [sp, #MASKS]
        str     x3, [sp, #GROUPS]
.endm

/* ---- Xoodoo: x0 words, w1 rounds ---- */

.macro load_one_state
        by_planes load_words, ca, x29
.endm

.macro store_one_state
        by_planes store_words, ca, x29
.endm

.macro load_six_states
        move_six_states ldur, ldp
.endm

.macro store_six_states
        move_six_states stur, stp
.endm

.macro permute_in_place lanes, cores, load, store
        open_frame
        str     x0, [sp, #STATES]
        mov     x29, x0
        cmp     w1, #6
        weave
        \load
        end_weave
        b.eq    1f
        permute \lanes, \cores, first_six_rounds
1:      permute \lanes, \cores
        ldr     x29, [sp, #STATES]
        weave
        \store
        end_weave
        close_frame
.endm

function xoodoo_one_neon
        permute_in_place 0, 1, load_one_state, store_one_state
end_function xoodoo_one_neon

function xoodoo_six_neon
        add     x0, x0, #MIDDLE
        permute_in_place 4, 2, load_six_states, store_six_states
end_function xoodoo_six_neon

/* ---- Compression: x ^= P(block ^ mask) ---- */

/* A block per lane has a mask per lane: a vector of consecutive words of the sequence. */
.macro mask_lanes k0, k1, k2, k3
        V       ldur q28, [x29, #(4 * \k0)]
        V       ldur q29, [x29, #(4 * \k1)]
        V       ldur q30, [x29, #(4 * \k2)]
        V       ldur q31, [x29, #(4 * \k3)]
        V       veor v\k0, v\k0, v28
        V       veor v\k1, v\k1, v29
        V       veor v\k2, v\k2, v30
        V       veor v\k3, v\k3, v31
.endm

/* Loads a group of blocks and masks them. `roll` is 1 if each block takes the mask after that of
 * the one before, and 0 if all take the same. */
.macro load_masked_blocks lanes, cores, roll
        .set    .Lblocks_done, 1 + \roll * (\lanes + \cores - 1)
        ldp     x25, x26, [sp, #DATA]
        ldr     x29, [sp, #MASKS]
        advance DATA, x25, (BLOCK*.Lblocks_done)
        advance MASKS, x29, (4*.Lblocks_done)
        .if     \lanes
        ld1     {v0.16b-v2.16b}, [x25], x26
        ld1     {v3.16b-v5.16b}, [x25], x26
        ld1     {v6.16b-v8.16b}, [x25], x26
        ld1     {v9.16b-v11.16b}, [x25], x26
        .endif
        weave
        .if     \lanes && \roll
        transpose_blocks
        mask_lanes 0, 1, 2, 3
        mask_lanes 4, 5, 6, 7
        mask_lanes 8, 9, 10, 11
        .elseif \lanes
        V       ld3 {v28.4s-v30.4s}, [x29]
        mask_blocks v28, v29, v30
        transpose_blocks
        .endif
        .if     \cores >= 1
        by_planes load_words, ca, x25
        .if     \cores == 2
        S       add x25, x25, x26
        by_planes load_words, cb, x25
        by_window xor_from_memory, cb, x29, (4*\roll*(\lanes+1))
        .endif
        by_window xor_from_memory, ca, x29, (4*\roll*\lanes)
        .endif
        end_weave
.endm

/* Adds words k and k + 1 of ca and cb to their sums in the six states at x29. */
.macro add_to_core_sums k, next
        S       ldp t0, t1, [x29, CORES_AT(\k)]
        S       ldp t2, t3, [x29, CORES_AT(\next)]
        S       eor t0, t0, ca_\k
        S       eor t1, t1, cb_\k
        S       eor t2, t2, ca_\next
        S       eor t3, t3, cb_\next
        S       stp t0, t1, [x29, CORES_AT(\k)]
        S       stp t2, t3, [x29, CORES_AT(\next)]
.endm

/* x0 x, x1 masks, x2 in, x3 blocks, x4 stride; v12-v23 are the sums of the first four strings */
function xoofff_compress_six_neon
        enter_six_strings
        mov     x29, x0
        move_lane_sums ldur
1:      take    1, 2f
        load_masked_blocks 4, 2, 0
        permute 4, 2
        ldr     x29, [sp, #STATES]
        weave
        xor_to_upper
        add_to_core_sums 0, 1
        add_to_core_sums 2, 3
        add_to_core_sums 4, 5
        add_to_core_sums 6, 7
        add_to_core_sums 8, 9
        add_to_core_sums 10, 11
        end_weave
        b       1b
2:      move_lane_sums stur
        close_frame
end_function xoofff_compress_six_neon

.macro compress_string_group lanes, cores
        load_masked_blocks \lanes, \cores, 1
        permute \lanes, \cores
        ldr     x29, [sp, #STATES]
        weave
        .if     \lanes
        xor_to_upper
        .endif
        .if     \cores == 2
        .irp    k, EACH_WORD
        S       eor ca_\k, ca_\k, cb_\k
        .endr
        .endif
        .if     \cores >= 1
        by_planes xor_to_memory, ca, x29
        .endif
        end_weave
.endm

/* plane ^= the sum over the lanes of each of its four words */
.macro fold_lanes plane, w0, w1, w2, w3
        uzp1    v24.4s, \w0\().4s, \w1\().4s
        uzp2    v25.4s, \w0\().4s, \w1\().4s
        uzp1    v26.4s, \w2\().4s, \w3\().4s
        uzp2    v27.4s, \w2\().4s, \w3\().4s
        veor    v24, v24, v25
        veor    v26, v26, v27
        uzp1    v25.4s, v24.4s, v26.4s
        uzp2    v27.4s, v24.4s, v26.4s
        veor    \plane, \plane, v25
        veor    \plane, \plane, v27
.endm

/* x0 x, x1 masks, x2 in, x3 blocks; v12-v23 sum what went through each lane */
function xoofff_compress_one_neon
        enter_one_string
        cmp     x3, #4
        b.lo    .Lfew_blocks
        .irp    r, v12.4s, v13.4s, v14.4s, v15.4s, v16.4s, v17.4s
        movi    \r, #0
        .endr
        .irp    r, v18.4s, v19.4s, v20.4s, v21.4s, v22.4s, v23.4s
        movi    \r, #0
        .endr
        groups_with_lanes compress_string_group
        ld1     {v0.4s-v2.4s}, [x29]
        fold_lanes v0, v12, v15, v18, v21
        fold_lanes v1, v13, v16, v19, v22
        fold_lanes v2, v14, v17, v20, v23
        st1     {v0.4s-v2.4s}, [x29]
.Lfew_blocks:
        groups_without_lanes compress_string_group
        close_frame
end_function xoofff_compress_one_neon

/* ---- Expansion: block ^= P(y) ^ mask ---- */

/* Masks the permuted states and XORs them onto a group of blocks. The next group starts `blocks`
 * blocks further on. */
.macro add_states_to_blocks lanes, cores, blocks
        ldr     x29, [sp, #MASKS]
        weave
        .if     \lanes
        V       ld3 {v12.4s-v14.4s}, [x29]
        transpose_blocks
        mask_blocks v12, v13, v14
        .endif
        .if     \cores >= 1
        by_window xor_from_memory, ca, x29
        .endif
        .if     \cores == 2
        by_window xor_from_memory, cb, x29
        .endif
        end_weave

        ldp     x25, x26, [sp, #DATA]
        .if     \lanes
        move_upper_blocks ld1
        .endif
        mov     x29, x25
        add     x30, x25, x26
        weave
        .if     \lanes
        xor_to_upper
        .endif
        .if     \cores >= 1
        by_planes xor_to_memory, ca, x29
        .endif
        .if     \cores == 2
        by_planes xor_to_memory, cb, x30
        .endif
        end_weave

        ldp     x25, x26, [sp, #DATA]
        advance DATA, x25, (BLOCK*\blocks)
        .if     \lanes
        move_upper_blocks st1
        .endif
.endm

/* The word that rolle appends: (a[1][0] & a[2][0]) ^ rol(a[0][0], 5) ^ rol(a[1][0], 13) ^ 7 */
.macro core_rolle to, s
        S       and \to, \s\()10, \s\()20
        S       eor \to, \to, \s\()00, ROL(5)
        S       eor \to, \to, \s\()10, ROL(13)
        S       eor \to, \to, #7
.endm

.macro neon_rolle to
        V       vand \to, n10, n20
        V       movi v28.4s, #7
        weave_rol v29, n00, 5
        weave_rol v30, n10, 13
        V       veor \to, \to, v28
        V       veor v29, v29, v30
        V       veor \to, \to, v29
.endm

/* Writes rolle of the six states in the registers to those at x29. */
.macro store_rolled_states
        neon_rolle v24
        core_rolle t0, ca
        core_rolle t1, cb
        .irp    k, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
        V       stur q\k, [x29, LANES_AT(\k - 1)]
        S       stp ca_\k, cb_\k, [x29, CORES_AT(\k - 1)]
        .endr
        V       stur q24, [x29, LANES_AT(11)]
        S       stp t0, t1, [x29, CORES_AT(11)]
.endm

/* x0 y, x1 mask, x2 data, x3 blocks, x4 stride */
function xoofff_expand_six_neon
        enter_six_strings
1:      take    1, 2f
        ldr     x29, [sp, #STATES]
        weave
        load_six_states
        store_rolled_states
        end_weave
        permute 4, 2
        add_states_to_blocks 4, 2, 1
        b       1b
2:      close_frame
end_function xoofff_expand_six_neon

.macro expand_string_group lanes, cores
        ldr     x29, [sp, #STATES]
        advance STATES, x29, (4*(\lanes+\cores))
        weave
        .if     \lanes
        .irp    k, EACH_WORD
        V       ldur q\k, [x29, #(4 * \k)]
        .endr
        .endif
        .if     \cores >= 1
        by_window load_words, ca, x29, (4*\lanes)
        .endif
        .if     \cores == 2
        by_window load_words, cb, x29, (4*\lanes+4)
        .endif
        end_weave
        permute \lanes, \cores
        add_states_to_blocks \lanes, \cores, (\lanes+\cores)
.endm

/* x0 the sequence of states, x1 mask, x2 data, x3 blocks */
function xoofff_expand_one_neon
        enter_one_string
        groups_with_lanes expand_string_group
        groups_without_lanes expand_string_group
        close_frame
end_function xoofff_expand_one_neon
