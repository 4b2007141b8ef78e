/* Xoodyak: the Cyclist mode on Xoodoo[12], and the hash and AEAD made from it. */
#ifndef CRYPTO_XOODYAK_H
#define CRYPTO_XOODYAK_H

#include "crypto/backend.h"

#define XOODYAK_HASH_SIZE 32
#define XOODYAK_KEY_SIZE 16
#define XOODYAK_NONCE_SIZE 16
#define XOODYAK_TAG_SIZE 16

/* A key and its id must fit one block together with the id's length. */
#define CYCLIST_MAX_KEY_AND_ID 43

/* It holds secrets: its owner wipes it. */
struct cyclist {
        alignas(16) uint32_t state[XOODOO_WORDS];
        const struct backend *backend;
        bool keyed;
        bool is_up;
};

void cyclist_init_hash(struct cyclist *cyclist, const struct backend *backend);

/* key_size > 0. The id and the counter may be empty. */
void cyclist_init_keyed(struct cyclist *cyclist, const struct backend *backend, const uint8_t *key,
                        size_t key_size, const uint8_t *id, size_t id_size, const uint8_t *counter,
                        size_t counter_size);

void cyclist_absorb(struct cyclist *cyclist, const uint8_t *in, size_t length);
void cyclist_squeeze(struct cyclist *cyclist, uint8_t *out, size_t length);

/* These need a key. out may be in. */
void cyclist_crypt(struct cyclist *cyclist, uint8_t *out, const uint8_t *in, size_t length,
                   bool decrypt);
void cyclist_squeeze_key(struct cyclist *cyclist, uint8_t *out, size_t length);
void cyclist_ratchet(struct cyclist *cyclist);

void xoodyak_hash(const struct backend *backend, uint8_t hash[XOODYAK_HASH_SIZE], const uint8_t *in,
                  size_t length);

/* Writes `count` hashes one after another. Each lane takes the next message when it is free, so
 * the lengths need not be equal. */
void xoodyak_hash_many(const struct backend *backend, uint8_t *hashes,
                       const uint8_t *const *messages, const size_t *lengths, size_t count);

/* In both, `length` is the plaintext's, the tag follows the ciphertext, and out may be in. */
void xoodyak_seal(const struct backend *backend, const uint8_t key[XOODYAK_KEY_SIZE],
                  const uint8_t nonce[XOODYAK_NONCE_SIZE], uint8_t *out, const uint8_t *in,
                  size_t length, const uint8_t *ad, size_t ad_size);

/* If the tag is wrong, out is zeroed. */
bool xoodyak_open(const struct backend *backend, const uint8_t key[XOODYAK_KEY_SIZE],
                  const uint8_t nonce[XOODYAK_NONCE_SIZE], uint8_t *out, const uint8_t *in,
                  size_t length, const uint8_t *ad, size_t ad_size);

#endif
