/* Xoofff-WBC, the wide-block cipher on Xoofff. */
#ifndef CRYPTO_XOOFFF_WBC_H
#define CRYPTO_XOOFFF_WBC_H

#include "crypto/tweak.h"
#include "crypto/xoofff.h"

#define XOOFFF_WBC_MIN_LENGTH 2

/* Enciphers or deciphers as wide_encrypt() describes. */
void xoofff_wbc_crypt(const struct backend *backend, const struct xoofff_key *key,
                      const struct tweak *first, uint8_t *out, const uint8_t *in, size_t length,
                      size_t count, bool decrypt);

#define WBC_AE_TAG_SIZE 16

/* Xoofff-WBC-AE, in place. data has room for the `length` bytes of plaintext and the tag. */
void xoofff_wbc_ae_seal(const struct backend *backend, const struct xoofff_key *key, uint8_t *data,
                        size_t length, const uint8_t *ad, size_t ad_size);

/* If the message is not genuine, data is zeroed. */
bool xoofff_wbc_ae_open(const struct backend *backend, const struct xoofff_key *key, uint8_t *data,
                        size_t length, const uint8_t *ad, size_t ad_size);

#endif
