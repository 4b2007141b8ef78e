/* From Daemen, Hoffert, Peeters, Van Assche and Van Keer, "Xoodyak, a lightweight cryptographic
 * scheme". The names are the paper's. */
#include "crypto/xoodyak.h"

#include "crypto/xoodoo.h"

#define HASH_RATE 16
#define KEYED_ABSORB_RATE 44
#define KEYED_SQUEEZE_RATE 24
#define RATCHET_SIZE 16

/* The colours, which tell the operations apart. */
enum {
        HASH_ABSORB = 0x01,
        ABSORB_KEY = 0x02,
        KEYED_ABSORB = 0x03,
        RATCHET = 0x10,
        SQUEEZE_KEY = 0x20,
        SQUEEZE = 0x40,
        CRYPT = 0x80,
};

/* The frames of this file's own functions. */
#define CYCLIST_STACK 512

static ALWAYS_INLINE void wipe_spills(const struct backend *backend)
{
        wipe_stack(CYCLIST_STACK + backend->spill_size);
}

/* XORs block ‖ 01 onto the start of a state, and the colour onto its last byte. The state's words
 * lie `step` apart. */
static ALWAYS_INLINE void add_block(uint32_t *state, size_t step, const uint8_t *block, size_t size,
                                    uint32_t colour)
{
        size_t words = size / 4;
        uint32_t last = 1;

        for (size_t i = 0; i < words; i++)
                state[i * step] ^= load32(block + 4 * i);
        for (size_t i = size; i > 4 * words; i--)
                last = last << 8 | block[i - 1];
        state[words * step] ^= last;
        if (colour)
                state[(XOODOO_WORDS - 1) * step] ^= colour << 24;
}

static ALWAYS_INLINE void read_state(uint8_t *out, const uint32_t *state, size_t step, size_t size)
{
        size_t i = 0;

        for (; i + 4 <= size; i += 4)
                store32(out + i, state[i / 4 * step]);
        for (; i < size; i++)
                out[i] = (uint8_t)(state[i / 4 * step] >> (8 * (i % 4)));
}

static ALWAYS_INLINE void down(struct cyclist *cyclist, const uint8_t *block, size_t size,
                               uint8_t colour)
{
        /* With a constant size, the usual block takes a few instructions. */
        if (size == HASH_RATE)
                add_block(cyclist->state, 1, block, HASH_RATE, colour);
        else
                add_block(cyclist->state, 1, block, size, colour);
        cyclist->is_up = false;
}

static ALWAYS_INLINE void up(struct cyclist *cyclist, uint8_t *out, size_t size, uint32_t colour)
{
        if (cyclist->keyed && colour)
                cyclist->state[XOODOO_WORDS - 1] ^= colour << 24;
        cyclist->backend->xoodoo(cyclist->state, XOODOO_MAX_ROUNDS);
        read_state(out, cyclist->state, 1, size);
        cyclist->is_up = true;
}

/* Here and below, an empty string counts as one empty block. */
static NEVER_INLINE void absorb_any(struct cyclist *cyclist, const uint8_t *in, size_t length,
                                    size_t rate, uint8_t colour)
{
        for (;; in += rate, length -= rate, colour = 0) {
                if (!cyclist->is_up)
                        up(cyclist, NULL, 0, 0);
                down(cyclist, in, size_min(length, rate), colour);
                if (length <= rate)
                        return;
        }
}

static NEVER_INLINE void squeeze_any(struct cyclist *cyclist, uint8_t *out, size_t length,
                                     uint8_t colour)
{
        size_t rate = cyclist->keyed ? KEYED_SQUEEZE_RATE : HASH_RATE;

        for (;; out += rate, length -= rate, colour = 0) {
                up(cyclist, out, size_min(length, rate), colour);
                if (length <= rate)
                        return;
                down(cyclist, NULL, 0, 0);
        }
}

static NEVER_INLINE void crypt_any(struct cyclist *cyclist, uint8_t *out, const uint8_t *in,
                                   size_t length, bool decrypt)
{
        const size_t rate = KEYED_SQUEEZE_RATE;
        uint8_t stream[KEYED_SQUEEZE_RATE];

        for (uint8_t colour = CRYPT;; in += rate, out += rate, length -= rate, colour = 0) {
                size_t size = size_min(length, rate);

                up(cyclist, stream, rate, colour);
                if (!decrypt)
                        down(cyclist, in, size, 0);
                xor_bytes(out, in, stream, size);
                if (decrypt)
                        down(cyclist, out, size, 0);
                if (length <= rate)
                        return;
        }
}

void cyclist_init_hash(struct cyclist *cyclist, const struct backend *backend)
{
        *cyclist = (struct cyclist){ .backend = backend, .is_up = true };
}

void cyclist_init_keyed(struct cyclist *cyclist, const struct backend *backend, const uint8_t *key,
                        size_t key_size, const uint8_t *id, size_t id_size, const uint8_t *counter,
                        size_t counter_size)
{
        uint8_t block[CYCLIST_MAX_KEY_AND_ID + 1];

        *cyclist = (struct cyclist){ .backend = backend, .keyed = true, .is_up = true };
        memcpy(block, key, key_size);
        if (id_size > 0)
                memcpy(block + key_size, id, id_size);
        block[key_size + id_size] = (uint8_t)id_size;
        absorb_any(cyclist, block, key_size + id_size + 1, KEYED_ABSORB_RATE, ABSORB_KEY);
        if (counter_size > 0)
                absorb_any(cyclist, counter, counter_size, 1, 0);
        wipe(block, sizeof(block));
        wipe_spills(backend);
}

void cyclist_absorb(struct cyclist *cyclist, const uint8_t *in, size_t length)
{
        if (cyclist->keyed)
                absorb_any(cyclist, in, length, KEYED_ABSORB_RATE, KEYED_ABSORB);
        else
                absorb_any(cyclist, in, length, HASH_RATE, HASH_ABSORB);
        wipe_spills(cyclist->backend);
}

void cyclist_squeeze(struct cyclist *cyclist, uint8_t *out, size_t length)
{
        squeeze_any(cyclist, out, length, SQUEEZE);
        wipe_spills(cyclist->backend);
}

void cyclist_crypt(struct cyclist *cyclist, uint8_t *out, const uint8_t *in, size_t length,
                   bool decrypt)
{
        crypt_any(cyclist, out, in, length, decrypt);
        wipe_spills(cyclist->backend);
}

void cyclist_squeeze_key(struct cyclist *cyclist, uint8_t *out, size_t length)
{
        squeeze_any(cyclist, out, length, SQUEEZE_KEY);
        wipe_spills(cyclist->backend);
}

/* Absorbing the state's own bytes zeroes them, and so there is no way back. */
void cyclist_ratchet(struct cyclist *cyclist)
{
        uint8_t bytes[RATCHET_SIZE];

        squeeze_any(cyclist, bytes, sizeof(bytes), RATCHET);
        absorb_any(cyclist, bytes, sizeof(bytes), KEYED_ABSORB_RATE, 0);
        wipe(bytes, sizeof(bytes));
        wipe_spills(cyclist->backend);
}

void xoodyak_hash(const struct backend *backend, uint8_t hash[XOODYAK_HASH_SIZE], const uint8_t *in,
                  size_t length)
{
        struct cyclist cyclist;

        cyclist_init_hash(&cyclist, backend);
        absorb_any(&cyclist, in, length, HASH_RATE, HASH_ABSORB);
        cyclist_squeeze(&cyclist, hash, XOODYAK_HASH_SIZE);
        wipe(&cyclist, sizeof(cyclist));
}

/* What a lane of xoodyak_hash_many() does after the next permutation. */
enum hash_step {
        TAKE_MESSAGE,
        TAKE_BLOCK,
        GIVE_FIRST_HALF,
        GIVE_SECOND_HALF,
};

struct hash_lane {
        enum hash_step step;
        const uint8_t *in;
        size_t left;
        uint8_t *hash;
};

struct hash_queue {
        uint8_t *hashes;
        const uint8_t *const *messages;
        const size_t *lengths;
        size_t count;
        size_t next;
};

static ALWAYS_INLINE void take_block(struct hash_lane *lane, uint32_t *state, size_t step,
                                     uint8_t colour)
{
        if (lane->left > HASH_RATE) {
                add_block(state, step, lane->in, HASH_RATE, colour);
                lane->in += HASH_RATE;
                lane->left -= HASH_RATE;
                lane->step = TAKE_BLOCK;
        } else {
                add_block(state, step, lane->in, lane->left, colour);
                lane->step = GIVE_FIRST_HALF;
        }
}

/* Does a lane's work between two permutations. Returns false if it has none left. */
static ALWAYS_INLINE bool advance(struct hash_lane *lane, struct hash_queue *queue, uint32_t *state,
                                  size_t step)
{
        if (lane->step == TAKE_BLOCK) {
                take_block(lane, state, step, 0);
                return true;
        }
        if (lane->step == GIVE_FIRST_HALF) {
                read_state(lane->hash, state, step, HASH_RATE);
                add_block(state, step, NULL, 0, 0);
                lane->step = GIVE_SECOND_HALF;
                return true;
        }
        if (lane->step == GIVE_SECOND_HALF)
                read_state(lane->hash + HASH_RATE, state, step, HASH_RATE);
        lane->step = TAKE_MESSAGE;
        if (queue->next == queue->count)
                return false;

        lane->in = queue->messages[queue->next];
        lane->left = queue->lengths[queue->next];
        lane->hash = queue->hashes + XOODYAK_HASH_SIZE * queue->next++;
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                state[i * step] = 0;
        take_block(lane, state, step, HASH_ABSORB);
        return true;
}

/* One message is done sooner alone than in a vector of idle lanes. */
static void permute_one_lane(const struct backend *backend, uint32_t *words)
{
        alignas(16) uint32_t state[XOODOO_WORDS];

        for (size_t i = 0; i < XOODOO_WORDS; i++)
                state[i] = words[i * backend->xoodoo_lanes];
        backend->xoodoo(state, XOODOO_MAX_ROUNDS);
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                words[i * backend->xoodoo_lanes] = state[i];
}

static NEVER_INLINE void hash_queue(const struct backend *backend, struct hash_queue queue,
                                    uint32_t *states)
{
        struct hash_lane lanes[XOODOO_MAX_LANES] = { { .step = TAKE_MESSAGE } };
        size_t width = backend->xoodoo_lanes;

        for (;;) {
                size_t busy = 0;
                size_t last_busy = 0;

                for (size_t i = 0; i < width; i++) {
                        if (advance(&lanes[i], &queue, states + i, width)) {
                                busy++;
                                last_busy = i;
                        }
                }
                if (busy == 0)
                        return;
                if (busy == 1)
                        permute_one_lane(backend, states + last_busy);
                else
                        backend->xoodoo_many(states, XOODOO_MAX_ROUNDS);
        }
}

void xoodyak_hash_many(const struct backend *backend, uint8_t *hashes,
                       const uint8_t *const *messages, const size_t *lengths, size_t count)
{
        alignas(64) uint32_t states[XOODOO_WORDS * XOODOO_MAX_LANES] = { 0 };

        hash_queue(backend, (struct hash_queue){ hashes, messages, lengths, count, 0 }, states);
        wipe(states, sizeof(states));
        wipe_stack(sizeof(struct hash_lane[XOODOO_MAX_LANES]) + CYCLIST_STACK +
                   backend->spill_size);
}

static void run_aead(const struct backend *backend, const uint8_t *key, const uint8_t *nonce,
                     uint8_t *out, const uint8_t *in, size_t length, const uint8_t *ad,
                     size_t ad_size, uint8_t *tag, bool decrypt)
{
        struct cyclist cyclist;

        cyclist_init_keyed(&cyclist, backend, key, XOODYAK_KEY_SIZE, nonce, XOODYAK_NONCE_SIZE,
                           NULL, 0);
        absorb_any(&cyclist, ad, ad_size, KEYED_ABSORB_RATE, KEYED_ABSORB);
        crypt_any(&cyclist, out, in, length, decrypt);
        cyclist_squeeze(&cyclist, tag, XOODYAK_TAG_SIZE);
        wipe(&cyclist, sizeof(cyclist));
}

void xoodyak_seal(const struct backend *backend, const uint8_t key[XOODYAK_KEY_SIZE],
                  const uint8_t nonce[XOODYAK_NONCE_SIZE], uint8_t *out, const uint8_t *in,
                  size_t length, const uint8_t *ad, size_t ad_size)
{
        run_aead(backend, key, nonce, out, in, length, ad, ad_size, out + length, false);
}

bool xoodyak_open(const struct backend *backend, const uint8_t key[XOODYAK_KEY_SIZE],
                  const uint8_t nonce[XOODYAK_NONCE_SIZE], uint8_t *out, const uint8_t *in,
                  size_t length, const uint8_t *ad, size_t ad_size)
{
        uint8_t right_tag[XOODYAK_TAG_SIZE];

        run_aead(backend, key, nonce, out, in, length, ad, ad_size, right_tag, true);

        bool genuine = secrets_equal(in + length, right_tag, sizeof(right_tag));

        if (!genuine && length > 0)
                wipe(out, length);
        wipe(right_tag, sizeof(right_tag));
        return genuine;
}
