#include "crypto/wide.h"

#include "crypto/bytes.h"
#include "crypto/xoofff_wbc.h"

/* Key set-up goes no deeper than this on any back end. */
#define SET_KEY_STACK 4096

static const struct {
        const char *name;
        enum hbsh_hash hash;
        unsigned rounds;
} ciphers[WIDE_CIPHERS] = {
        [WIDE_XOOFFF_WBC] = { .name = "xoofff-wbc" },
        [WIDE_ADIANTUM] = { "adiantum", HBSH_ADIANTUM, 12 },
        [WIDE_ADIANTUM_20] = { "adiantum-20", HBSH_ADIANTUM, 20 },
        [WIDE_ADIANTUM_8] = { "adiantum-8", HBSH_ADIANTUM, 8 },
        [WIDE_HPOLYC] = { "hpolyc", HBSH_HPOLYC, 12 },
        [WIDE_HPOLYC_8] = { "hpolyc-8", HBSH_HPOLYC, 8 },
        [WIDE_HPOLYC_20] = { "hpolyc-20", HBSH_HPOLYC, 20 },
};

const char *wide_cipher_name(enum wide_cipher cipher)
{
        return ciphers[cipher].name;
}

bool wide_cipher_find(const char *name, enum wide_cipher *cipher)
{
        for (enum wide_cipher each = 0; each < WIDE_CIPHERS; each++) {
                if (strcmp(name, ciphers[each].name) == 0) {
                        *cipher = each;
                        return true;
                }
        }
        return false;
}

size_t wide_min_length(enum wide_cipher cipher)
{
        return cipher == WIDE_XOOFFF_WBC ? XOOFFF_WBC_MIN_LENGTH : HBSH_MIN_LENGTH;
}

void wide_set_key_on(struct wide_key *key, const struct backend *backend, enum wide_cipher cipher,
                     const uint8_t secret[WIDE_KEY_SIZE])
{
        key->cipher = cipher;
        key->backend = backend;
        if (cipher == WIDE_XOOFFF_WBC)
                xoofff_set_key(&key->xoofff, backend, secret, WIDE_KEY_SIZE);
        else
                hbsh_set_key(&key->hbsh, backend, ciphers[cipher].hash, ciphers[cipher].rounds,
                             secret);
        wipe_stack(SET_KEY_STACK);
}

void wide_set_key(struct wide_key *key, enum wide_cipher cipher,
                  const uint8_t secret[WIDE_KEY_SIZE])
{
        wide_set_key_on(key, backend_active(), cipher, secret);
}

static inline void wide_crypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                              const uint8_t *in, size_t length, size_t count, bool decrypt)
{
        if (key->cipher == WIDE_XOOFFF_WBC)
                xoofff_wbc_crypt(key->backend, &key->xoofff, first, out, in, length, count,
                                 decrypt);
        else
                hbsh_crypt(key->backend, &key->hbsh, first, out, in, length, count, decrypt);
}

void wide_encrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count)
{
        wide_crypt(key, first, out, in, length, count, false);
}

void wide_decrypt(const struct wide_key *key, const struct tweak *first, uint8_t *out,
                  const uint8_t *in, size_t length, size_t count)
{
        wide_crypt(key, first, out, in, length, count, true);
}
