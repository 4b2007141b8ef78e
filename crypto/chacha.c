/* ChaCha (Bernstein, "ChaCha, a variant of Salsa20"), with the nonce extended as in XSalsa20. */
#include "crypto/chacha.h"

#include "crypto/bytes.h"

static ALWAYS_INLINE void quarter_round(uint32_t x[16], size_t a, size_t b, size_t c, size_t d)
{
        x[a] += x[b];
        x[d] = rol32(x[d] ^ x[a], 16);
        x[c] += x[d];
        x[b] = rol32(x[b] ^ x[c], 12);
        x[a] += x[b];
        x[d] = rol32(x[d] ^ x[a], 8);
        x[c] += x[d];
        x[b] = rol32(x[b] ^ x[c], 7);
}

static void permute(uint32_t out[16], const uint32_t in[16], unsigned rounds)
{
        uint32_t x[16];

        memcpy(x, in, sizeof(x));
        for (unsigned round = 0; round < rounds; round += 2) {
                UNROLL
                for (size_t i = 0; i < 4; i++)
                        quarter_round(x, i, 4 + i, 8 + i, 12 + i);
                UNROLL
                for (size_t i = 0; i < 4; i++)
                        quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
        memcpy(out, x, sizeof(x));
}

void xchacha_xor(const uint32_t key[8], const uint8_t nonce[XCHACHA_NONCE_SIZE], uint8_t *out,
                 const uint8_t *in, size_t length, unsigned rounds)
{
        uint32_t state[16] = { CHACHA_CONSTANTS };
        uint32_t x[16];
        uint8_t stream[CHACHA_BLOCK];

        /* HChaCha: the subkey is the first and last rows, with nothing added back. */
        memcpy(state + 4, key, 32);
        for (size_t i = 0; i < 4; i++)
                state[12 + i] = load32(nonce + 4 * i);
        permute(x, state, rounds);
        memcpy(state + 4, x, 16);
        memcpy(state + 8, x + 12, 16);

        state[14] = load32(nonce + 16);
        state[15] = load32(nonce + 20);
        for (size_t done = 0; done < length; done += CHACHA_BLOCK) {
                uint64_t counter = done / CHACHA_BLOCK;

                state[12] = (uint32_t)counter;
                state[13] = (uint32_t)(counter >> 32);
                permute(x, state, rounds);
                for (size_t i = 0; i < 16; i++)
                        store32(stream + 4 * i, x[i] + state[i]);
                xor_bytes(out + done, in + done, stream, size_min(length - done, CHACHA_BLOCK));
        }
}

void xchacha_portable(const uint32_t key[8], const uint8_t *nonces, uint8_t *out, const uint8_t *in,
                      size_t stride, size_t length, unsigned rounds, size_t count)
{
        uint8_t nonce[XCHACHA_NONCE_SIZE] = { [16] = 1 };

        for (size_t i = 0; i < count; i++) {
                memcpy(nonce, nonces + 16 * i, 16);
                xchacha_xor(key, nonce, out + i * stride, in + i * stride, length, rounds);
        }
}
