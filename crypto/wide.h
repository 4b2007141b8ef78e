/* The wide-block ciphers behind one interface. */
#ifndef CRYPTO_WIDE_H
#define CRYPTO_WIDE_H

#include "crypto/hbsh.h"
#include "crypto/tweak.h"
#include "crypto/xoofff.h"

#define WIDE_KEY_SIZE 32

enum wide_cipher {
        WIDE_XOOFFF_WBC,
        WIDE_ADIANTUM,
        WIDE_ADIANTUM_20,
        /* The rest are for the library and the benchmark. No volume uses them. */
        WIDE_ADIANTUM_8,
        WIDE_HPOLYC,
        WIDE_HPOLYC_8,
        WIDE_HPOLYC_20,
};

#define WIDE_VOLUME_CIPHERS (WIDE_ADIANTUM_20 + 1)
#define WIDE_CIPHERS (WIDE_HPOLYC_20 + 1)

/* An expanded key. It holds secrets: its owner wipes it. It needs at most 64-byte alignment. */
struct wide_key {
        enum wide_cipher cipher;
        const struct backend *backend;
        union {
                struct xoofff_key xoofff;
                struct hbsh_key hbsh;
        };
};

const char *wide_cipher_name(enum wide_cipher cipher);

/* Finds any of the WIDE_CIPHERS by its name. */
bool wide_cipher_find(const char *name, enum wide_cipher *cipher);

/* The shortest sector: 2 bytes for Xoofff-WBC and 16 for the others. */
size_t wide_min_length(enum wide_cipher cipher);

/* A key belongs to one back end: the active one, or the one given. */
void wide_set_key(struct wide_key *key, enum wide_cipher cipher,
                  const uint8_t secret[WIDE_KEY_SIZE]);
void wide_set_key_on(struct wide_key *key, const struct backend *backend, enum wide_cipher cipher,
                     const uint8_t secret[WIDE_KEY_SIZE]);

/* Enciphers count sectors of equal length. Sector i gets the tweak with its number raised by i.
 * in and out may be the same buffer and need no alignment. */
void wide_encrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count);
void wide_decrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count);

/* Checks the cipher's known answers on the back end in use, for a lone sector and for a batch. */
bool wide_self_test(enum wide_cipher cipher);
bool wide_self_test_on(const struct backend *backend, enum wide_cipher cipher);

#endif
