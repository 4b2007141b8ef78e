/* Xoodoo in two shapes: a state in each lane of twelve vectors, and one state in three quads. */
#ifndef ASM_X86_64_XOODOO_VECTOR_H
#define ASM_X86_64_XOODOO_VECTOR_H

#include "asm/x86_64/vector.h"
#include "crypto/xoodoo.h"

/* a[4y + x] holds that word of every state, so moving a plane sideways is only renaming. */
static ALWAYS_INLINE void lanes_round(vec a[XOODOO_WORDS], uint32_t constant)
{
        vec b[XOODOO_WORDS];
        vec p = vec_xor3(a[3], a[7], a[11]);

        /* θ and ρ west, a column at a time to keep few values alive */
        UNROLL
        for (size_t x = 0; x < 4; x++) {
                vec p5 = vec_rol(p, 5);
                vec p14 = vec_rol(p, 14);

                p = vec_xor3(a[x], a[4 + x], a[8 + x]);
                b[x] = vec_xor3(a[x], p5, p14);
                b[4 + (x + 1) % 4] = vec_xor3(a[4 + x], p5, p14);
                b[8 + x] = vec_rol(vec_xor3(a[8 + x], p5, p14), 11);
        }
        /* ι */
        b[0] ^= constant;
        /* χ and ρ east */
        UNROLL
        for (size_t x = 0; x < 4; x++) {
                a[4 + x] = vec_rol(vec_chi(b[4 + x], b[8 + x], b[x]), 1);
                a[8 + (x + 2) % 4] = vec_rol(vec_chi(b[8 + x], b[x], b[4 + x]), 8);
                a[x] = vec_chi(b[x], b[4 + x], b[8 + x]);
        }
}

static ALWAYS_INLINE void lanes_six_rounds(vec a[XOODOO_WORDS], const uint32_t constants[6])
{
        UNROLL
        for (size_t i = 0; i < 6; i++)
                lanes_round(a, constants[i]);
}

/* Xoodoo[6] */
static ALWAYS_INLINE void lanes_permute(vec a[XOODOO_WORDS])
{
        lanes_six_rounds(a, xoodoo_round_constants + 6);
}

static NEVER_INLINE void xoodoo_many(uint32_t *words, unsigned rounds)
{
        vec a[XOODOO_WORDS];

        UNROLL
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                a[i] = vec_load(words + i * LANES);
        for (size_t i = XOODOO_MAX_ROUNDS - rounds; i < XOODOO_MAX_ROUNDS; i += 6)
                lanes_six_rounds(a, xoodoo_round_constants + i);
        UNROLL
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                vec_store(words + i * LANES, a[i]);
}

static ALWAYS_INLINE quad quad_rol(quad value, unsigned bits)
{
        if (LANES < 16 && bits == 1)
                return (value + value) | value >> 31;
        return value << bits | value >> (32 - bits);
}

/* Word x takes the value of word x - 1. */
static ALWAYS_INLINE quad shift_plane(quad plane)
{
        return (quad)_mm_shuffle_epi32((__m128i)plane, 0x93);
}

static ALWAYS_INLINE void planes_permute(quad a[3], unsigned rounds)
{
        /* Moves a plane by two words, and rotates each by 8 bits. */
        const quad east = { 0x0a09080b, 0x0e0d0c0f, 0x02010003, 0x06050407 };

        for (size_t i = XOODOO_MAX_ROUNDS - rounds; i < XOODOO_MAX_ROUNDS; i++) {
                /* θ */
                quad p = shift_plane(a[0] ^ a[2] ^ a[1]);
                quad e = quad_rol(p, 5) ^ quad_rol(p, 14);
                /* ρ west and ι */
                quad b0 = a[0] ^ (quad) { xoodoo_round_constants[i] } ^ e;
                quad b1 = shift_plane(a[1] ^ e);
                quad b2 = quad_rol(a[2] ^ e, 11);

                /* χ and ρ east */
                a[0] = b0 ^ (~b1 & b2);
                a[1] = quad_rol(b1 ^ (~b2 & b0), 1);
                a[2] = (quad)_mm_shuffle_epi8((__m128i)(b2 ^ (~b0 & b1)), (__m128i)east);
        }
}

static void xoodoo_one(uint32_t *words, unsigned rounds)
{
        quad *state = (quad *)words;
        quad a[3] = { state[0], state[1], state[2] };

        planes_permute(a, rounds);
        UNROLL
        for (size_t y = 0; y < 3; y++)
                state[y] = a[y];
}

#endif
