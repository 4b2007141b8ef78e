/* Poly1305's polynomial, without the final addition of s. */
#ifndef CRYPTO_POLY1305_H
#define CRYPTO_POLY1305_H

#include "crypto/backend.h"

#define POLY1305_BLOCK 16

/* A number modulo 2^128. */
struct uint128 {
        uint64_t low;
        uint64_t high;
};

void poly1305_set_key(struct poly1305_key *key, const struct backend *backend,
                      const uint8_t secret[POLY1305_BLOCK]);

/* Takes in a message's last block, of 1 to 15 bytes. */
void poly1305_add_tail(const struct poly1305_key *key, struct poly1305_sum *sum,
                       const uint8_t *tail, size_t size);

/* The sum reduced fully modulo p = 2^130 - 5, and then cut to 128 bits. */
static inline struct uint128 poly1305_result(const struct poly1305_sum *sum)
{
        const uint32_t *h = sum->h;

        /* p goes into h as often as 2^130 goes into h + 5 * (h / 2^130 + 1). Modulo 2^128,
         * subtracting p is adding 5. */
        uint64_t carry = 5 + (uint64_t)5 * (h[4] >> 2);

        carry = (carry + h[0]) >> 32;
        carry = (carry + h[1]) >> 32;
        carry = (carry + h[2]) >> 32;
        carry = (carry + h[3]) >> 32;

        uint32_t multiples = ((uint32_t)carry + h[4]) >> 2;
        uint64_t t0 = (uint64_t)h[0] + multiples + (multiples << 2);
        uint64_t t1 = (t0 >> 32) + h[1];

        return (struct uint128){ (uint32_t)t0 | t1 << 32,
                                 (h[2] | (uint64_t)h[3] << 32) + (t1 >> 32) };
}

#endif
