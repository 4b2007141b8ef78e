/* XChaCha with a block in each lane: either one sector's blocks, or one block of each sector. */
#ifndef ASM_X86_64_CHACHA_VECTOR_H
#define ASM_X86_64_CHACHA_VECTOR_H

#include "asm/x86_64/vector.h"
#include "crypto/chacha.h"

#define VECS_PER_BLOCK (CHACHA_BLOCK / VEC_SIZE)

/* One line of the quarter round, sum += addend; mixed = (mixed ^ sum) <<< bits, for all four
 * quarters at once so that they overlap. The arguments are rows; row r starts r * slant words in.
 */
static ALWAYS_INLINE void mix_rows(vec x[16], size_t slant, size_t sum, size_t addend, size_t mixed,
                                   unsigned bits)
{
        UNROLL
        for (size_t i = 0; i < 4; i++)
                x[4 * sum + (i + sum * slant) % 4] += x[4 * addend + (i + addend * slant) % 4];
        UNROLL
        for (size_t i = 0; i < 4; i++) {
                vec *word = &x[4 * mixed + (i + mixed * slant) % 4];

                *word = vec_rol(*word ^ x[4 * sum + (i + sum * slant) % 4], bits);
        }
}

static ALWAYS_INLINE void chacha_permute(vec x[16], unsigned rounds)
{
        enum {
                A,
                B,
                C,
                D
        };

        do {
                /* The columns, then the diagonals */
                UNROLL
                for (size_t slant = 0; slant < 2; slant++) {
                        mix_rows(x, slant, A, B, D, 16);
                        mix_rows(x, slant, C, D, B, 12);
                        mix_rows(x, slant, A, B, D, 8);
                        mix_rows(x, slant, C, D, B, 7);
                }
                rounds -= 2;
        } while (rounds > 0);
}

static ALWAYS_INLINE void set_constants(vec x[16])
{
        static const uint32_t constants[4] = { CHACHA_CONSTANTS };

        UNROLL
        for (size_t i = 0; i < 4; i++)
                x[i] = vec_splat(constants[i]);
}

static NEVER_INLINE void hchacha(vec subkeys[8], const uint32_t key[8], const uint8_t *nonces,
                                 unsigned rounds)
{
        vec x[16];

        set_constants(x);
        UNROLL
        for (size_t i = 0; i < 8; i++)
                x[4 + i] = vec_splat(key[i]);
        vec_load_words(x + 12, nonces, 16);
        chacha_permute(x, rounds);
        UNROLL
        for (size_t i = 0; i < 4; i++) {
                subkeys[i] = x[i];
                subkeys[4 + i] = x[12 + i];
        }
}

/* Turns sixteen vectors of words into the lanes' blocks, one after another. */
static ALWAYS_INLINE void words_to_blocks(vec blocks[16], vec x[16])
{
        UNROLL
        for (size_t part = 0; part < VECS_PER_BLOCK; part++) {
                vec *rows = x + part * LANES;

                UNROLL
                for (size_t q = 0; q < QUADS; q++)
                        vec_transpose_words(rows + 4 * q);
                UNROLL
                for (size_t j = 0; j < 4; j++) {
                        vec v[QUADS];

                        UNROLL
                        for (size_t q = 0; q < QUADS; q++)
                                v[q] = rows[4 * q + j];
                        vec_transpose_quads(v);
                        UNROLL
                        for (size_t q = 0; q < QUADS; q++)
                                blocks[(4 * q + j) * VECS_PER_BLOCK + part] = v[q];
                }
        }
}

/* XORs each lane's whole block onto in + lane * step. */
static NEVER_INLINE void xor_whole_blocks(const vec subkeys[8], const vec *counters, uint8_t *out,
                                          const uint8_t *in, size_t step, unsigned rounds)
{
        vec start[16];
        vec x[16];
        vec blocks[16];

        set_constants(start);
        UNROLL
        for (size_t i = 0; i < 8; i++)
                start[4 + i] = subkeys[i];
        start[12] = *counters;
        start[13] = start[15] = vec_splat(0);
        start[14] = vec_splat(1);
        UNROLL
        for (size_t i = 0; i < 16; i++)
                x[i] = start[i];
        chacha_permute(x, rounds);
        UNROLL
        for (size_t i = 0; i < 16; i++)
                x[i] += start[i];
        words_to_blocks(blocks, x);
        UNROLL
        for (size_t i = 0; i < 16; i++) {
                size_t at = i / VECS_PER_BLOCK * step + i % VECS_PER_BLOCK * VEC_SIZE;

                vec_store(out + at, vec_load(in + at) ^ blocks[i]);
        }
}

/* Writes the lanes' blocks to `stream`, for when some are not wanted in full. */
static ALWAYS_INLINE void make_stream(vec stream[16], const vec subkeys[8], const vec *counters,
                                      unsigned rounds)
{
        static const vec zeros[16];

        xor_whole_blocks(subkeys, counters, (uint8_t *)stream, (const uint8_t *)zeros, CHACHA_BLOCK,
                         rounds);
}

static ALWAYS_INLINE void xor_part(uint8_t *out, const uint8_t *in, const vec *blocks, size_t size)
{
        const uint8_t *stream = (const uint8_t *)blocks;
        size_t i = 0;

        for (; i + VEC_SIZE <= size; i += VEC_SIZE)
                vec_store(out + i, vec_load(in + i) ^ vec_load(stream + i));
        for (; i + sizeof(quad) <= size; i += sizeof(quad))
                quad_store(out + i, quad_load(in + i) ^ quad_load(stream + i));
        xor_bytes(out + i, in + i, stream + i, size - i);
}

static void xor_blocks_across_lanes(const vec subkeys[8], size_t lane, uint8_t *out,
                                    const uint8_t *in, size_t length, unsigned rounds)
{
        const size_t group = (size_t)LANES * CHACHA_BLOCK;
        vec counters = vec_lane_numbers();
        vec subkey[8];
        vec stream[16];

        UNROLL
        for (size_t i = 0; i < 8; i++)
                subkey[i] = vec_splat(subkeys[i][lane]);
        for (; length >= group; length -= group, in += group, out += group, counters += LANES)
                xor_whole_blocks(subkey, &counters, out, in, CHACHA_BLOCK, rounds);
        if (length > 0) {
                make_stream(stream, subkey, &counters, rounds);
                xor_part(out, in, stream, length);
        }
}

static void xor_sectors_across_lanes(const vec subkeys[8], uint8_t *out, const uint8_t *in,
                                     size_t stride, size_t length, unsigned rounds, size_t count)
{
        vec counters = vec_splat(0);
        vec stream[16];

        for (size_t done = 0; done < length; done += CHACHA_BLOCK, counters += 1) {
                size_t size = size_min(length - done, CHACHA_BLOCK);

                if (count == LANES && size == CHACHA_BLOCK) {
                        xor_whole_blocks(subkeys, &counters, out + done, in + done, stride, rounds);
                        continue;
                }
                make_stream(stream, subkeys, &counters, rounds);
                for (size_t i = 0; i < count; i++)
                        xor_part(out + i * stride + done, in + i * stride + done,
                                 stream + i * VECS_PER_BLOCK, size);
        }
}

static void xchacha_vector(const uint32_t key[8], const uint8_t *nonces, uint8_t *out,
                           const uint8_t *in, size_t stride, size_t length, unsigned rounds,
                           size_t count)
{
        size_t blocks = (length + CHACHA_BLOCK - 1) / CHACHA_BLOCK;
        size_t passes_per_sector = (blocks + LANES - 1) / LANES;
        vec subkeys[8];

        for (size_t first = 0; first < count; first += LANES) {
                size_t sectors = size_min(count - first, LANES);
                size_t at = first * stride;

                hchacha(subkeys, key, nonces + 16 * first, rounds);
                /* Whichever shape leaves fewer lanes idle; on a tie, the one that reads in order.
                 */
                if (blocks < sectors * passes_per_sector) {
                        xor_sectors_across_lanes(subkeys, out + at, in + at, stride, length, rounds,
                                                 sectors);
                        continue;
                }
                for (size_t i = 0; i < sectors; i++, at += stride)
                        xor_blocks_across_lanes(subkeys, i, out + at, in + at, length, rounds);
        }
}

#endif
