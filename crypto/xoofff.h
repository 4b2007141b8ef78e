/* Xoofff's masks, padding and rolling: what its modes share. kernels.h explains the windows. */
#ifndef CRYPTO_XOOFFF_H
#define CRYPTO_XOOFFF_H

#include "crypto/backend.h"

#define XOOFFF_ROUNDS 6
#define XOOFFF_MAX_KEY_SIZE 47

/* Masks computed at key set-up: enough for a 4096-byte sector and its tweak. */
#define XOOFFF_MASKS 100
#define XOOFFF_MASK_WORDS (XOOFFF_MASKS + XOODOO_WORDS + XOOFFF_MASK_SLACK)

/* The byte that ends a string: its frame bits, lowest first, and then a 1 bit. */
#define XOOFFF_PAD 0x01
#define XOOFFF_PAD_0 0x02
#define XOOFFF_PAD_1 0x03

/* The stack that the functions here add to their kernels'. */
#define XOOFFF_ROLLING_STACK 1024

struct xoofff_key {
        uint32_t masks[XOOFFF_MASK_WORDS];
};

/* Where word 4y + x of a state lies in a window. */
static inline size_t xoofff_window_index(size_t word)
{
        return 3 * (word % 4) + word / 4;
}

/* size is at most XOOFFF_MAX_KEY_SIZE. */
void xoofff_set_key(struct xoofff_key *key, const struct backend *backend, const uint8_t *secret,
                    size_t size);

/* The window P(pad(key)). The caller wipes the stack. */
void xoofff_first_mask(uint32_t mask[XOODOO_WORDS], const struct backend *backend,
                       const uint8_t *secret, size_t size);

/* Applies rollc to a window. */
void xoofff_roll_mask(uint32_t mask[XOODOO_WORDS], size_t times);

/* Applies rolle to a state. */
void xoofff_roll_state(uint32_t y[XOODOO_WORDS], size_t times);

/* kernels->compress() for a string of any length, with the masks rolled on the way from the window
 * `mask`. That is left at the next block's or, if pad != 0, at the next string's. */
void xoofff_compress_rolling(const struct xoofff_kernels *kernels, uint32_t *x,
                             const uint32_t *start, uint32_t mask[XOODOO_WORDS], const uint8_t *in,
                             size_t stride, size_t length, uint8_t pad);

#endif
