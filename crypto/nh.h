/* NH, the fast first layer of Adiantum's hash. */
#ifndef CRYPTO_NH_H
#define CRYPTO_NH_H

#include "crypto/kernels.h"

#define NH_UNIT 16

/* Adds to a chunk's hash the `size` < 16 bytes that end it, padded with zeros. They lie `offset`
 * bytes into the chunk. */
void nh_add_tail(const uint32_t key[NH_KEY_WORDS], uint8_t hash[NH_HASH_SIZE], size_t offset,
                 const uint8_t *tail, size_t size);

#endif
