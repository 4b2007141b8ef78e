/* The wide-block ciphers behind one interface. */
#ifndef CRYPTO_WIDE_H
#define CRYPTO_WIDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIDE_KEY_SIZE 32

enum wide_cipher {
        WIDE_XOOFFF_WBC,
        WIDE_ADIANTUM,
        WIDE_ADIANTUM_20,
};

/* An expanded key. It holds secrets: its owner wipes it. It needs at most 64-byte alignment. */
struct wide_key {
        enum wide_cipher cipher;
};

/* In a call for several sectors, the first 8 bytes are a little-endian sector number. */
struct tweak {
        const uint8_t *bytes;
        size_t length;
};

const char *wide_cipher_name(enum wide_cipher cipher);

void wide_set_key(struct wide_key *key, enum wide_cipher cipher,
                  const uint8_t secret[WIDE_KEY_SIZE]);

/* Enciphers count sectors of equal length. Sector i gets the tweak with its number raised by i.
 * in and out may be the same buffer and need no alignment. */
void wide_encrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count);
void wide_decrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count);

/* Checks the cipher's known answers on the back end in use, for a lone sector and for a batch. */
bool wide_self_test(enum wide_cipher cipher);

#endif
