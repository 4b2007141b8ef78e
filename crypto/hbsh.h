/* Adiantum and HPolyC: two hashes in one construction, HBSH (hash, block cipher, stream, hash). */
#ifndef CRYPTO_HBSH_H
#define CRYPTO_HBSH_H

#include "crypto/backend.h"
#include "crypto/tweak.h"

#define HBSH_KEY_SIZE 32
#define HBSH_MIN_LENGTH 16

enum hbsh_hash {
        HBSH_ADIANTUM,
        HBSH_HPOLYC,
};

struct hbsh_key {
        alignas(64) uint32_t nh[NH_KEY_WORDS]; /* KN */
        struct poly1305_key tweak_poly;        /* KT */
        struct poly1305_key message_poly;      /* KL */
        struct aes_key aes;                    /* KE */
        uint32_t stream[8];
        enum hbsh_hash hash;
        unsigned rounds;
};

/* The caller wipes the stack. */
void hbsh_set_key(struct hbsh_key *key, const struct backend *backend, enum hbsh_hash hash,
                  unsigned rounds, const uint8_t secret[HBSH_KEY_SIZE]);

/* Enciphers or deciphers as wide_encrypt() describes, on the back end that set the key up. */
void hbsh_crypt(const struct backend *backend, const struct hbsh_key *key,
                const struct tweak *first, uint8_t *out, const uint8_t *in, size_t length,
                size_t count, bool decrypt);

#endif
