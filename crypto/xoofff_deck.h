/* Xoofff as an incremental function: strings go in piece by piece, and output comes out so. */
#ifndef CRYPTO_XOOFFF_DECK_H
#define CRYPTO_XOOFFF_DECK_H

#include "crypto/xoofff.h"

/* The key and the strings so far. It may be copied. Both structures hold secrets. */
struct xoofff_deck {
        alignas(16) uint32_t x[XOODOO_WORDS];
        uint32_t mask[XOODOO_WORDS]; /* a window: the next block's */
        uint8_t pending[XOODOO_SIZE];
        size_t pending_size;
        const struct backend *backend;
};

struct xoofff_output {
        alignas(16) uint32_t y[XOODOO_WORDS];
        uint32_t mask[XOODOO_WORDS];
        uint8_t block[XOODOO_SIZE];
        size_t unused; /* bytes at the end of block */
        const struct backend *backend;
};

/* size is at most XOOFFF_MAX_KEY_SIZE. */
void xoofff_deck_init(struct xoofff_deck *deck, const struct backend *backend,
                      const uint8_t *secret, size_t size);

/* Adds bytes to the current string. If pad is not 0, that byte then ends the string. */
void xoofff_deck_absorb(struct xoofff_deck *deck, const uint8_t *in, size_t length, uint8_t pad);

/* Starts the output for the strings so far, the last of which has been ended: Xoofff's if
 * `permute`, and otherwise Xoofffie's. */
void xoofff_output_init(struct xoofff_output *output, const struct xoofff_deck *deck, bool permute);

/* XORs the next bytes of output onto data. */
void xoofff_output_xor(struct xoofff_output *output, uint8_t *data, size_t length);

#endif
