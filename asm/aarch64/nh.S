/* NH, two 16-byte units at a time.
 *
 * Words 0 and 1 of a unit are multiplied by its words 2 and 3. So ld2 splits a pair of units into
 * a vector of low halves and one of high halves, and the same for the key. Pass p of units u and
 * u + 1 needs the key's units u + p and u + p + 1, called K(u + p) here.
 *
 *   x0 key, x1 hashes, x2 in, x3 bytes left; x4 the next key units, x5 bytes left in the chunk,
 *   x6 the size of a unit
 *   v0, v1                the message
 *   v2-v5                 K(u) and K(u + 1), for passes 0 and 1
 *   v16-v19               K(u + 2) and K(u + 3); the two sets change places in each step
 *   v20-v23               message plus key
 *   v24-v27, v28-v31      the four sums: from the first unit of each pair, and from the second */
#include "common.inc"

#define CHUNK 1024

/* Loads the next two of K. */
.macro load_keys low0, high0, low1, high1
        ld2     {\low0\().2d, \high0\().2d}, [x4], x6
        ld2     {\low1\().2d, \high1\().2d}, [x4], x6
.endm

/* Two passes over one or two units, with the keys (low0, high0) and (low1, high1). */
.macro two_passes units, first0, first1, second0, second1, low0, high0, low1, high1
        vadd    v20, v0, \low0
        vadd    v21, v1, \high0
        vadd    v22, v0, \low1
        vadd    v23, v1, \high1
        umlal   \first0\().2d, v20.2s, v21.2s
        .if     \units == 2
        umlal2  \second0\().2d, v20.4s, v21.4s
        umlal2  \second1\().2d, v22.4s, v23.4s
        .endif
        umlal   \first1\().2d, v22.2s, v23.2s
.endm

/* Hashes one or two units. The first set of keys is loaded; the second serves the next step too. */
.macro hash_units units, a0, a1, a2, a3, b0, b1, b2, b3
        .if     \units == 2
        ld2     {v0.2d, v1.2d}, [x2], #32
        .else
        ldp     d0, d1, [x2], #16
        .endif
        load_keys \b0, \b1, \b2, \b3
        two_passes \units, v24, v25, v28, v29, \a0, \a1, \a2, \a3
        two_passes \units, v26, v27, v30, v31, \b0, \b1, \b2, \b3
.endm

#define EVEN_KEYS v2, v3, v4, v5
#define ODD_KEYS v16, v17, v18, v19

function nh_one_neon
        mov     x6, #16
.Lchunk:
        mov     x5, #CHUNK
        cmp     x3, x5
        csel    x5, x3, x5, lo
        sub     x3, x3, x5
        mov     x4, x0
        load_keys EVEN_KEYS
        .irp    sum, v24.2d, v25.2d, v26.2d, v27.2d, v28.2d, v29.2d, v30.2d, v31.2d
        movi    \sum, #0
        .endr

        subs    x5, x5, #64
        b.lo    2f
1:      hash_units 2, EVEN_KEYS, ODD_KEYS
        subs    x5, x5, #64
        hash_units 2, ODD_KEYS, EVEN_KEYS
        b.hs    1b

        /* Subtracting 64 has left the bits for 32 and 16 bytes as they were. */
2:      tbz     x5, #5, 3f
        hash_units 2, EVEN_KEYS, ODD_KEYS
        tbz     x5, #4, 4f
        hash_units 1, ODD_KEYS, EVEN_KEYS
        b       4f
3:      tbz     x5, #4, 4f
        hash_units 1, EVEN_KEYS, ODD_KEYS

4:      add     v24.2d, v24.2d, v28.2d
        add     v25.2d, v25.2d, v29.2d
        add     v26.2d, v26.2d, v30.2d
        add     v27.2d, v27.2d, v31.2d
        addp    v0.2d, v24.2d, v25.2d
        addp    v1.2d, v26.2d, v27.2d
        stp     q0, q1, [x1], #32
        cbnz    x3, .Lchunk
end_function nh_one_neon
