/* XChaCha with any even number of rounds. */
#ifndef CRYPTO_CHACHA_H
#define CRYPTO_CHACHA_H

#include "crypto/kernels.h"

#define CHACHA_BLOCK 64
#define XCHACHA_NONCE_SIZE 24

/* Words 0 to 3 of a state: "expand 32-byte k". */
#define CHACHA_CONSTANTS 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574

/* XORs the stream onto in, in portable C. out may be in. The caller wipes the stack. */
void xchacha_xor(const uint32_t key[8], const uint8_t nonce[XCHACHA_NONCE_SIZE], uint8_t *out,
                 const uint8_t *in, size_t length, unsigned rounds);

#endif
