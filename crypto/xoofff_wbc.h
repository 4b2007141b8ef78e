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

#endif
