#include "crypto/xoofff_deck.h"

#include "crypto/bytes.h"

static ALWAYS_INLINE void wipe_spills(const struct backend *backend)
{
        wipe_stack(XOOFFF_ROLLING_STACK + backend->spill_size);
}

void xoofff_deck_init(struct xoofff_deck *deck, const struct backend *backend,
                      const uint8_t *secret, size_t size)
{
        *deck = (struct xoofff_deck){ .backend = backend };
        xoofff_first_mask(deck->mask, backend, secret, size);
        wipe_spills(backend);
}

static void compress(struct xoofff_deck *deck, const uint8_t *in, size_t length, uint8_t pad)
{
        xoofff_compress_rolling(&deck->backend->xoofff_lone, deck->x, deck->x, deck->mask, in, 0,
                                length, pad);
}

void xoofff_deck_absorb(struct xoofff_deck *deck, const uint8_t *in, size_t length, uint8_t pad)
{
        if (deck->pending_size > 0 && length > 0) {
                size_t size = size_min(length, XOODOO_SIZE - deck->pending_size);

                memcpy(deck->pending + deck->pending_size, in, size);
                deck->pending_size = (deck->pending_size + size) % XOODOO_SIZE;
                if (deck->pending_size == 0)
                        compress(deck, deck->pending, XOODOO_SIZE, 0);
                in += size;
                length -= size;
        }

        /* From here on, either the input or the pending block is empty. */
        if (pad && length > 0) {
                compress(deck, in, length, pad);
        } else if (pad) {
                compress(deck, deck->pending, deck->pending_size, pad);
                deck->pending_size = 0;
        } else if (length > 0) {
                size_t whole = length / XOODOO_SIZE * XOODOO_SIZE;

                if (whole > 0)
                        compress(deck, in, whole, 0);
                deck->pending_size = length - whole;
                memcpy(deck->pending, in + whole, deck->pending_size);
        }
        wipe_spills(deck->backend);
}

void xoofff_output_init(struct xoofff_output *output, const struct xoofff_deck *deck, bool permute)
{
        output->backend = deck->backend;
        output->unused = 0;
        memcpy(output->mask, deck->mask, XOODOO_SIZE);
        memcpy(output->y, deck->x, XOODOO_SIZE);
        if (permute)
                deck->backend->xoodoo(output->y, XOOFFF_ROUNDS);
        wipe_stack(deck->backend->spill_size);
}

static NEVER_INLINE void expand(struct xoofff_output *output, uint8_t *data, size_t blocks)
{
        alignas(16) uint32_t y[XOODOO_WORDS];

        memcpy(y, output->y, sizeof(y));
        output->backend->xoofff_lone.expand(y, output->mask, data, 0, blocks * XOODOO_SIZE, false);
        xoofff_roll_state(output->y, blocks);
}

static size_t use_block(struct xoofff_output *output, uint8_t *data, size_t length)
{
        size_t size = size_min(length, output->unused);

        xor_bytes(data, data, output->block + XOODOO_SIZE - output->unused, size);
        output->unused -= size;
        return size;
}

void xoofff_output_xor(struct xoofff_output *output, uint8_t *data, size_t length)
{
        size_t done = use_block(output, data, length);
        size_t blocks = (length - done) / XOODOO_SIZE;

        if (blocks > 0)
                expand(output, data + done, blocks);
        done += blocks * XOODOO_SIZE;
        if (done < length) {
                memset(output->block, 0, XOODOO_SIZE);
                expand(output, output->block, 1);
                output->unused = XOODOO_SIZE;
                use_block(output, data + done, length - done);
        }
        wipe_spills(output->backend);
}
