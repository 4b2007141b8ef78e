/* NH with a 16-byte unit in each quad. */
#ifndef ASM_X86_64_NH_VECTOR_H
#define ASM_X86_64_NH_VECTOR_H

#include "asm/x86_64/vector.h"
#include "crypto/nh.h"

/* Puts the words that are multiplied together side by side: 0, 2, 1, 3. */
static ALWAYS_INLINE vec pair_up(vec units)
{
        const vec order = vec_repeat((quad){ 0x03020100, 0x0b0a0908, 0x07060504, 0x0f0e0d0c });

        return vec_shuffle_bytes(units, order);
}

static ALWAYS_INLINE vec64 multiply_pairs(vec pairs)
{
        return (vec64)INTRINSIC(mul_epu32)((native)pairs, (native)((vec64)pairs >> 32));
}

/* Adds up the words of a, and those of b, and stores the two totals. */
static ALWAYS_INLINE void store_totals(uint8_t *to, vec64 a, vec64 b)
{
        vec64 both = (vec64)INTRINSIC(unpacklo_epi64)((native)a, (native)b) +
                     (vec64)INTRINSIC(unpackhi_epi64)((native)a, (native)b);
        quad parts[QUADS];

        vec_split(parts, (vec)both);
        UNROLL
        for (size_t q = 1; q < QUADS; q++)
                parts[0] = (quad)_mm_add_epi64((__m128i)parts[0], (__m128i)parts[q]);
        quad_store(to, parts[0]);
}

/* The key's words are paired up already. */
static ALWAYS_INLINE void nh_chunk(const uint8_t *key, uint8_t *hash, const uint8_t *in,
                                   size_t size)
{
        vec64 sums[4] = { { 0 } };
        size_t at = 0;

        for (; at + VEC_SIZE <= size; at += VEC_SIZE) {
                vec units = pair_up(vec_load(in + at));

                UNROLL
                for (size_t pass = 0; pass < 4; pass++)
                        sums[pass] += multiply_pairs(units + vec_load(key + at + pass * NH_UNIT));
        }
        if (at < size) {
                /* The spare quads repeat the last unit, and are then zeroed. */
                vec used = vec_first_lanes((size - at) / 4);
                quad last[QUADS];

                UNROLL
                for (size_t q = 0; q < QUADS; q++)
                        last[q] = quad_load(in + size_min(at + q * NH_UNIT, size - NH_UNIT));

                vec units = pair_up(vec_join(last));

                UNROLL
                for (size_t pass = 0; pass < 4; pass++)
                        sums[pass] += multiply_pairs((units + vec_load(key + at + pass * NH_UNIT)) &
                                                     used);
        }
        store_totals(hash, sums[0], sums[1]);
        store_totals(hash + 16, sums[2], sums[3]);
}

static void nh_vector(const uint32_t key[NH_KEY_WORDS], uint8_t *hashes, size_t hash_stride,
                      const uint8_t *in, size_t stride, size_t length, size_t count)
{
        /* As far as the last pass reads, from the last vector of a chunk. */
        const size_t reach = 3 * NH_UNIT + VEC_SIZE - 1;
        vec paired[(NH_CHUNK_SIZE + 3 * NH_UNIT + VEC_SIZE - 1) / VEC_SIZE];
        size_t longest = (size_min(length, NH_CHUNK_SIZE) + VEC_SIZE - 1) / VEC_SIZE * VEC_SIZE;

        for (size_t i = 0; i < (longest + reach) / VEC_SIZE; i++)
                paired[i] = pair_up(vec_load(key + i * LANES));
        for (size_t i = 0; i < count; i++) {
                uint8_t *hash = hashes + i * hash_stride;

                for (size_t done = 0; done < length; done += NH_CHUNK_SIZE, hash += NH_HASH_SIZE)
                        nh_chunk((const uint8_t *)paired, hash, in + i * stride + done,
                                 size_min(length - done, NH_CHUNK_SIZE));
        }
}

#endif
