/* The Xoodoo permutation's constants, and a state as bytes. */
#ifndef CRYPTO_XOODOO_H
#define CRYPTO_XOODOO_H

#include "crypto/bytes.h"
#include "crypto/kernels.h"

#define XOODOO_MAX_ROUNDS 12

/* Xoodoo[n] uses the last n. */
extern const uint32_t xoodoo_round_constants[XOODOO_MAX_ROUNDS];

static inline void xoodoo_from_bytes(uint32_t a[XOODOO_WORDS], const uint8_t bytes[XOODOO_SIZE])
{
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                a[i] = load32(bytes + 4 * i);
}

static inline void xoodoo_to_bytes(uint8_t bytes[XOODOO_SIZE], const uint32_t a[XOODOO_WORDS])
{
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                store32(bytes + 4 * i, a[i]);
}

#endif
