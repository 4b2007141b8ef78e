/* AES-256 (FIPS 197) without tables, bit-sliced over four blocks.
 *
 * q[b] holds bit b of all 64 bytes. A byte's place in it is 16 * row + 4 * column + block. */
#include "crypto/aes.h"

#include "crypto/bytes.h"

#define SLICED_BLOCKS 4

/* The circuit and its names are from Boyar and Peralta, "A new combinational logic minimization
 * technique with applications to cryptology". */
static void sub_bytes(uint64_t q[8])
{
        const uint64_t x0 = q[7], x1 = q[6], x2 = q[5], x3 = q[4];
        const uint64_t x4 = q[3], x5 = q[2], x6 = q[1], x7 = q[0];

        /* Into the tower field */
        const uint64_t y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5;
        const uint64_t t0 = x1 ^ x2, y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14;
        const uint64_t y2 = y1 ^ x0, y5 = y1 ^ x6, y3 = y5 ^ y8, t1 = x4 ^ y12;
        const uint64_t y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7, y10 = y15 ^ t0;
        const uint64_t y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y19 = y10 ^ y8;
        const uint64_t y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

        /* The norm, in GF(16) */
        const uint64_t t2 = y12 & y15, t3 = y3 & y6, t4 = t3 ^ t2, t5 = y4 & x7;
        const uint64_t t6 = t5 ^ t2, t7 = y13 & y16, t8 = y5 & y1, t9 = t8 ^ t7;
        const uint64_t t10 = y2 & y7, t11 = t10 ^ t7, t12 = y9 & y11, t13 = y14 & y17;
        const uint64_t t14 = t13 ^ t12, t15 = y8 & y10, t16 = t15 ^ t12, t17 = t4 ^ t14;
        const uint64_t t18 = t6 ^ t16, t19 = t9 ^ t14, t20 = t11 ^ t16, t21 = t17 ^ y20;
        const uint64_t t22 = t18 ^ y19, t23 = t19 ^ y21, t24 = t20 ^ y18;

        /* Its inverse */
        const uint64_t t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t28 = t25 & t27;
        const uint64_t t29 = t28 ^ t22, t30 = t23 ^ t24, t31 = t22 ^ t26, t32 = t31 & t30;
        const uint64_t t33 = t32 ^ t24, t34 = t23 ^ t33, t35 = t27 ^ t33, t36 = t24 & t35;
        const uint64_t t37 = t36 ^ t34, t38 = t27 ^ t36, t39 = t29 & t38, t40 = t25 ^ t39;

        /* The inverse in GF(256) */
        const uint64_t t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37;
        const uint64_t t45 = t42 ^ t41, z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7;
        const uint64_t z3 = t43 & y16, z4 = t40 & y1, z5 = t29 & y7, z6 = t42 & y11;
        const uint64_t z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12, z10 = t37 & y3;
        const uint64_t z11 = t33 & y4, z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2;
        const uint64_t z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

        /* Back, and through the affine map */
        const uint64_t t46 = z15 ^ z16, t47 = z10 ^ z11, t48 = z5 ^ z13, t49 = z9 ^ z10;
        const uint64_t t50 = z2 ^ z12, t51 = z2 ^ z5, t52 = z7 ^ z8, t53 = z0 ^ z3;
        const uint64_t t54 = z6 ^ z7, t55 = z16 ^ z17, t56 = z12 ^ t48, t57 = t50 ^ t53;
        const uint64_t t58 = z4 ^ t46, t59 = z3 ^ t54, t60 = t46 ^ t57, t61 = z14 ^ t57;
        const uint64_t t62 = t52 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62;
        const uint64_t t66 = z1 ^ t63, t67 = t64 ^ t65;

        q[7] = t59 ^ t63;
        q[4] = t53 ^ t66;
        q[6] = ~(t64 ^ q[4]);
        q[5] = ~(t55 ^ t67);
        q[3] = t51 ^ t66;
        q[2] = t47 ^ t65;
        q[1] = ~(t56 ^ t62);
        q[0] = ~(t48 ^ t60);
}

static void undo_affine_map(uint64_t q[8])
{
        uint64_t in[8];

        memcpy(in, q, sizeof(in));
        UNROLL
        for (size_t b = 0; b < 8; b++)
                q[b] = in[(b + 2) % 8] ^ in[(b + 5) % 8] ^ in[(b + 7) % 8];
        q[0] = ~q[0];
        q[2] = ~q[2];
}

/* The S-box is an inversion and then an affine map, and inversion is its own inverse. */
static void inverse_sub_bytes(uint64_t q[8])
{
        undo_affine_map(q);
        sub_bytes(q);
        undo_affine_map(q);
}

/* Moves the chosen rows left by some columns. */
static ALWAYS_INLINE uint64_t rotate_rows(uint64_t plane, uint64_t rows, unsigned columns)
{
        unsigned bits = 4 * columns;
        uint64_t low = rows & (0xffffU >> bits) * 0x0001000100010001;

        return (plane & ~rows) | (plane >> bits & low) | (plane << (16 - bits) & rows & ~low);
}

/* Row r moves by r * step columns: a step of 1 is ShiftRows, and 3 its inverse. */
static ALWAYS_INLINE void shift_rows(uint64_t q[8], unsigned step)
{
        const uint64_t rows_1_and_3 = 0xffff0000ffff0000;
        const uint64_t rows_2_and_3 = 0xffffffff00000000;

        UNROLL
        for (size_t b = 0; b < 8; b++)
                q[b] = rotate_rows(rotate_rows(q[b], rows_1_and_3, step), rows_2_and_3, 2);
}

/* Gives each byte the value of the one that many rows below it. */
static inline uint64_t rows_below(uint64_t plane, unsigned rows)
{
        return plane >> (16 * rows) | plane << (64 - 16 * rows);
}

/* Multiplies by x modulo x^8 + x^4 + x^3 + x + 1. */
static ALWAYS_INLINE void times_two(uint64_t q[8])
{
        uint64_t top = q[7];

        UNROLL
        for (size_t b = 7; b > 0; b--)
                q[b] = q[b - 1];
        q[0] = top;
        q[1] ^= top;
        q[3] ^= top;
        q[4] ^= top;
}

/* a[r] = 2 (a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3]) */
static void mix_columns(uint64_t q[8])
{
        uint64_t pairs[8];

        UNROLL
        for (size_t b = 0; b < 8; b++) {
                pairs[b] = q[b] ^ rows_below(q[b], 1);
                q[b] = rows_below(q[b], 1) ^ rows_below(pairs[b], 2);
        }
        times_two(pairs);
        UNROLL
        for (size_t b = 0; b < 8; b++)
                q[b] ^= pairs[b];
}

/* The inverse is a[r] += 4 (a[r] + a[r+2]), followed by MixColumns. */
static void inverse_mix_columns(uint64_t q[8])
{
        uint64_t opposite[8];

        UNROLL
        for (size_t b = 0; b < 8; b++)
                opposite[b] = q[b] ^ rows_below(q[b], 2);
        times_two(opposite);
        times_two(opposite);
        UNROLL
        for (size_t b = 0; b < 8; b++)
                q[b] ^= opposite[b];
        mix_columns(q);
}

static void add_round_key(uint64_t q[8], const uint64_t round_key[8])
{
        for (size_t b = 0; b < 8; b++)
                q[b] ^= round_key[b];
}

/* Exchanges bit b of byte k in word j with bit j of byte k in word b. */
static void transpose_bits(uint64_t q[8])
{
        static const uint64_t masks[3] = { 0x5555555555555555, 0x3333333333333333,
                                           0x0f0f0f0f0f0f0f0f };

        UNROLL
        for (size_t level = 0; level < 3; level++) {
                size_t distance = (size_t)1 << level;

                UNROLL
                for (size_t j = 0; j < 8; j++) {
                        if (j & distance)
                                continue;

                        uint64_t change = (q[j] >> distance ^ q[j + distance]) & masks[level];

                        q[j + distance] ^= change;
                        q[j] ^= change << distance;
                }
        }
}

/* Moves a column's four bytes to every other byte of a word. */
static uint64_t spread(uint64_t column)
{
        column = (column | column << 16) & 0x0000ffff0000ffff;
        return (column | column << 8) & 0x00ff00ff00ff00ff;
}

static uint32_t gather(uint64_t word)
{
        word &= 0x00ff00ff00ff00ff;
        word = (word | word >> 8) & 0x0000ffff0000ffff;
        return (uint32_t)(word | word >> 16);
}

static void slice(uint64_t q[8], const uint8_t *blocks, size_t stride, size_t count)
{
        memset(q, 0, 8 * sizeof(*q));
        for (size_t i = 0; i < count; i++, blocks += stride) {
                q[i] = spread(load32(blocks)) | spread(load32(blocks + 8)) << 8;
                q[4 + i] = spread(load32(blocks + 4)) | spread(load32(blocks + 12)) << 8;
        }
        transpose_bits(q);
}

static void unslice(uint8_t *blocks, uint64_t q[8], size_t count)
{
        transpose_bits(q);
        for (size_t i = 0; i < count; i++, blocks += AES_BLOCK) {
                store32(blocks, gather(q[i]));
                store32(blocks + 4, gather(q[4 + i]));
                store32(blocks + 8, gather(q[i] >> 8));
                store32(blocks + 12, gather(q[4 + i] >> 8));
        }
}

void aes_encrypt_portable(const struct aes_key *key, uint8_t *blocks, size_t count)
{
        uint64_t q[8];

        for (size_t done = 0; done < count; done += SLICED_BLOCKS) {
                size_t now = size_min(count - done, SLICED_BLOCKS);

                slice(q, blocks + done * AES_BLOCK, AES_BLOCK, now);
                add_round_key(q, key->sliced[0]);
                for (size_t round = 1; round <= AES_ROUNDS; round++) {
                        sub_bytes(q);
                        shift_rows(q, 1);
                        if (round < AES_ROUNDS)
                                mix_columns(q);
                        add_round_key(q, key->sliced[round]);
                }
                unslice(blocks + done * AES_BLOCK, q, now);
        }
}

void aes_decrypt_portable(const struct aes_key *key, uint8_t *blocks, size_t count)
{
        uint64_t q[8];

        for (size_t done = 0; done < count; done += SLICED_BLOCKS) {
                size_t now = size_min(count - done, SLICED_BLOCKS);

                slice(q, blocks + done * AES_BLOCK, AES_BLOCK, now);
                for (size_t round = AES_ROUNDS; round >= 1; round--) {
                        add_round_key(q, key->sliced[round]);
                        if (round < AES_ROUNDS)
                                inverse_mix_columns(q);
                        shift_rows(q, 3);
                        inverse_sub_bytes(q);
                }
                add_round_key(q, key->sliced[0]);
                unslice(blocks + done * AES_BLOCK, q, now);
        }
}

static uint32_t sub_word(uint32_t word)
{
        uint64_t q[8] = { word };

        transpose_bits(q);
        sub_bytes(q);
        transpose_bits(q);
        return (uint32_t)q[0];
}

void aes_set_key(struct aes_key *key, const struct backend *backend,
                 const uint8_t secret[AES_KEY_SIZE])
{
        uint8_t *w = (uint8_t *)key->round_keys;
        uint32_t round_constant = 1;

        memcpy(w, secret, AES_KEY_SIZE);
        for (size_t i = AES_KEY_SIZE; i < sizeof(key->round_keys); i += 4) {
                uint32_t word = load32(w + i - 4);

                if (i % AES_KEY_SIZE == 0) {
                        word = sub_word(rol32(word, 24)) ^ round_constant;
                        round_constant <<= 1;
                } else if (i % AES_BLOCK == 0) {
                        word = sub_word(word);
                }
                store32(w + i, load32(w + i - AES_KEY_SIZE) ^ word);
        }
        for (size_t round = 0; round <= AES_ROUNDS; round++)
                slice(key->sliced[round], key->round_keys[round], 0, SLICED_BLOCKS);
        if (backend->aes_prepare)
                backend->aes_prepare(key);
}
