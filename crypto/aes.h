/* AES-256's key schedule. The block functions are kernels. */
#ifndef CRYPTO_AES_H
#define CRYPTO_AES_H

#include "crypto/backend.h"

#define AES_KEY_SIZE 32

/* The caller wipes the stack. */
void aes_set_key(struct aes_key *key, const struct backend *backend,
                 const uint8_t secret[AES_KEY_SIZE]);

#endif
