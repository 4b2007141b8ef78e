/* Xoodoo, from Daemen, Hoffert, Van Assche and Van Keer, "The design of Xoodoo and Xoofff". */
#include "crypto/xoodoo.h"

const uint32_t xoodoo_round_constants[XOODOO_MAX_ROUNDS] = {
        0x058, 0x038, 0x3c0, 0x0d0, 0x120, 0x014, 0x060, 0x02c, 0x380, 0x0f0, 0x1a0, 0x012,
};

static ALWAYS_INLINE void xoodoo_round(uint32_t a[3][4], uint32_t constant)
{
        uint32_t e[4];
        uint32_t b[3][4];

        /* θ */
        UNROLL
        for (size_t x = 0; x < 4; x++) {
                uint32_t p = a[0][x] ^ a[1][x] ^ a[2][x];

                e[(x + 1) % 4] = rol32(p, 5) ^ rol32(p, 14);
        }
        /* θ's effect, then ρ west */
        UNROLL
        for (size_t x = 0; x < 4; x++) {
                b[0][x] = a[0][x] ^ e[x];
                b[1][(x + 1) % 4] = a[1][x] ^ e[x];
                b[2][x] = rol32(a[2][x] ^ e[x], 11);
        }
        /* ι */
        b[0][0] ^= constant;
        /* χ, then ρ east */
        UNROLL
        for (size_t x = 0; x < 4; x++) {
                a[0][x] = b[0][x] ^ (~b[1][x] & b[2][x]);
                a[1][x] = rol32(b[1][x] ^ (~b[2][x] & b[0][x]), 1);
                a[2][(x + 2) % 4] = rol32(b[2][x] ^ (~b[0][x] & b[1][x]), 8);
        }
}

void xoodoo_permute_portable(uint32_t *words, unsigned rounds)
{
        uint32_t a[3][4];

        memcpy(a, words, sizeof(a));
        for (unsigned i = XOODOO_MAX_ROUNDS - rounds; i < XOODOO_MAX_ROUNDS; i++)
                xoodoo_round(a, xoodoo_round_constants[i]);
        memcpy(words, a, sizeof(a));
}
