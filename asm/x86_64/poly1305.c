/* Poly1305 in base 2^64. Adiantum gives it only a few blocks per sector, too few to repay the
 * conversions that a vector version needs. */
#include "crypto/poly1305.h"
#include "asm/x86_64/tiers.h"
#include "crypto/bytes.h"

typedef unsigned __int128 product;

/* (h2, h1, h0) += (top, high, low). In C, compilers make a branch or several moves of each carry.
 */
#define ADD_WITH_CARRIES(h0, h1, h2, low, high, top)                                               \
        __asm__("add %3, %0; adc %4, %1; adc %5, %2"                                               \
                : "+&r"(h0), "+&r"(h1), "+&r"(h2)                                                  \
                : "rme"(low), "rme"(high), "rme"(top)                                              \
                : "cc")

void poly1305_x86_64(const struct poly1305_key *key, struct poly1305_sum *sums, const uint8_t *in,
                     size_t stride, size_t blocks, size_t count)
{
        const uint64_t r0 = load64((const uint8_t *)key->r);
        const uint64_t r1 = load64((const uint8_t *)(key->r + 2));
        /* r1 is a multiple of 4, so a product with it that reaches 2^128 wraps around as 5/4. */
        const uint64_t r1_wrapped = r1 + (r1 >> 2);

        /* Block by block, so that the sums' multiplications overlap. */
        for (size_t j = 0; j < blocks; j++) {
                const uint8_t *block = in + j * POLY1305_BLOCK;

                for (struct poly1305_sum *sum = sums; sum < sums + count; sum++, block += stride) {
                        uint8_t *words = (uint8_t *)sum->h;
                        uint64_t h0 = load64(words);
                        uint64_t h1 = load64(words + 8);
                        uint64_t h2 = sum->h[4];

                        ADD_WITH_CARRIES(h0, h1, h2, load64(block), load64(block + 8), 1ULL);

                        product low = (product)h0 * r0 + (product)h1 * r1_wrapped;
                        product middle = (product)h0 * r1 + (product)h1 * r0;
                        uint64_t carried = h2 * r1_wrapped + (uint64_t)(low >> 64);
                        uint64_t high = h2 * r0 + (uint64_t)(middle >> 64);

                        h0 = (uint64_t)low;
                        h1 = (uint64_t)middle;
                        h2 = high & 3;
                        ADD_WITH_CARRIES(h0, h1, h2, (high >> 2) * 5, carried, 0ULL);
                        store64(words, h0);
                        store64(words + 8, h1);
                        sum->h[4] = (uint32_t)h2;
                }
        }
}
