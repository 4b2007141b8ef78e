/* Xoofff, from Daemen, Hoffert, Van Assche and Van Keer, "The design of Xoodoo and Xoofff". */
#include "crypto/xoofff.h"

#include "crypto/xoodoo.h"

/* rollc: continues the sequence that starts with one window by `count` words. */
static void extend_masks(uint32_t *s, size_t count)
{
        for (size_t i = 0; i < count; i++)
                s[i + XOODOO_WORDS] = s[i] ^ (s[i] << 13) ^ rol32(s[i + 1], 3);
}

void xoofff_roll_mask(uint32_t mask[XOODOO_WORDS], size_t times)
{
        uint32_t masks[XOODOO_WORDS + XOOFFF_MASKS];

        while (times > 0) {
                size_t step = size_min(times, XOOFFF_MASKS);

                memcpy(masks, mask, XOODOO_SIZE);
                extend_masks(masks, step);
                memcpy(mask, masks + step, XOODOO_SIZE);
                times -= step;
        }
        wipe(masks, sizeof(masks));
}

static ALWAYS_INLINE void roll_state(uint32_t y[XOODOO_WORDS])
{
        uint32_t t = (y[4] & y[8]) ^ rol32(y[0], 5) ^ rol32(y[4], 13) ^ 7;
        uint32_t plane[4] = { y[1], y[2], y[3], t };

        UNROLL
        for (size_t x = 0; x < 4; x++) {
                y[x] = y[4 + x];
                y[4 + x] = y[8 + x];
                y[8 + x] = plane[x];
        }
}

void xoofff_roll_state(uint32_t y[XOODOO_WORDS], size_t times)
{
        uint32_t state[XOODOO_WORDS];

        memcpy(state, y, sizeof(state));
        while (times-- > 0)
                roll_state(state);
        memcpy(y, state, sizeof(state));
}

NEVER_INLINE void xoofff_first_mask(uint32_t mask[XOODOO_WORDS], const struct backend *backend,
                                    const uint8_t *secret, size_t size)
{
        uint8_t block[XOODOO_SIZE] = { 0 };
        alignas(16) uint32_t state[XOODOO_WORDS];

        memcpy(block, secret, size);
        block[size] = XOOFFF_PAD;
        xoodoo_from_bytes(state, block);
        backend->xoodoo(state, XOOFFF_ROUNDS);
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                mask[xoofff_window_index(i)] = state[i];
}

void xoofff_set_key(struct xoofff_key *key, const struct backend *backend, const uint8_t *secret,
                    size_t size)
{
        xoofff_first_mask(key->masks, backend, secret, size);
        extend_masks(key->masks, XOOFFF_MASK_WORDS - XOODOO_WORDS);
        wipe_stack(XOOFFF_ROLLING_STACK + backend->spill_size);
}

void xoofff_compress_rolling(const struct xoofff_kernels *kernels, uint32_t *x,
                             const uint32_t *start, uint32_t mask[XOODOO_WORDS], const uint8_t *in,
                             size_t stride, size_t length, uint8_t pad)
{
        /* A multiple of every vector's width, so that only the last piece leaves lanes idle. */
        const size_t piece_size = (size_t)96 * XOODOO_SIZE;
        uint32_t masks[XOOFFF_MASK_WORDS] = { 0 };
        bool last;

        do {
                size_t size = size_min(length, piece_size);

                last = size == length;
                uint8_t end = last ? pad : 0;
                size_t rolls = size / XOODOO_SIZE + (end ? 2 : 0);

                memcpy(masks, mask, XOODOO_SIZE);
                extend_masks(masks, rolls);
                kernels->compress(x, start, masks, in, stride, size, end);
                memcpy(mask, masks + rolls, XOODOO_SIZE);
                start = x;
                in += size;
                length -= size;
        } while (!last);
        wipe(masks, sizeof(masks));
}

/* x ^= P(block ^ mask) */
static void compress_block(uint32_t *x, const uint32_t *mask, const uint8_t *block)
{
        uint32_t a[XOODOO_WORDS];

        UNROLL
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                a[i] = load32(block + 4 * i) ^ mask[xoofff_window_index(i)];
        xoodoo_permute_portable(a, XOOFFF_ROUNDS);
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                x[i] ^= a[i];
}

void xoofff_compress_portable(uint32_t *x, const uint32_t *start, const uint32_t *masks,
                              const uint8_t *in, size_t stride, size_t length, uint8_t pad)
{
        (void)stride;
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                x[i] = start ? start[i] : 0;
        for (; length >= XOODOO_SIZE; in += XOODOO_SIZE, length -= XOODOO_SIZE)
                compress_block(x, masks++, in);
        if (pad) {
                uint8_t block[XOODOO_SIZE] = { 0 };

                memcpy(block, in, length);
                block[length] = pad;
                compress_block(x, masks, block);
        }
}

void xoofff_expand_portable(uint32_t *x, const uint32_t *mask, uint8_t *data, size_t stride,
                            size_t length, bool permute)
{
        uint32_t a[XOODOO_WORDS];
        uint8_t block[XOODOO_SIZE];

        (void)stride;
        if (permute)
                xoodoo_permute_portable(x, XOOFFF_ROUNDS);
        for (size_t done = 0; done < length; done += XOODOO_SIZE) {
                memcpy(a, x, sizeof(a));
                xoodoo_permute_portable(a, XOOFFF_ROUNDS);
                UNROLL
                for (size_t i = 0; i < XOODOO_WORDS; i++)
                        store32(block + 4 * i, a[i] ^ mask[xoofff_window_index(i)]);
                xor_bytes(data + done, data + done, block, size_min(length - done, XOODOO_SIZE));
                roll_state(x);
        }
}
