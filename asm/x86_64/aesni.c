/* AES-256 on the CPU's own instructions. The blocks are independent, so the CPU overlaps them. */
#include <immintrin.h>

#include "asm/x86_64/tiers.h"
#include "crypto/bytes.h"

/* The round keys of the equivalent inverse cipher. */
static void prepare(struct aes_key *key)
{
        const __m128i *forward = (const __m128i *)key->round_keys;
        __m128i *backward = (__m128i *)key->prepared;

        backward[0] = forward[AES_ROUNDS];
        for (size_t round = 1; round < AES_ROUNDS; round++)
                backward[round] = _mm_aesimc_si128(forward[AES_ROUNDS - round]);
        backward[AES_ROUNDS] = forward[0];
}

static void encrypt(const struct aes_key *key, uint8_t *blocks, size_t count)
{
        const __m128i *keys = (const __m128i *)key->round_keys;

        for (__m128i *block = (__m128i *)blocks; count > 0; count--, block++) {
                __m128i state = _mm_xor_si128(*block, keys[0]);

                UNROLL
                for (size_t round = 1; round < AES_ROUNDS; round++)
                        state = _mm_aesenc_si128(state, keys[round]);
                *block = _mm_aesenclast_si128(state, keys[AES_ROUNDS]);
        }
}

static void decrypt(const struct aes_key *key, uint8_t *blocks, size_t count)
{
        const __m128i *keys = (const __m128i *)key->prepared;

        for (__m128i *block = (__m128i *)blocks; count > 0; count--, block++) {
                __m128i state = _mm_xor_si128(*block, keys[0]);

                UNROLL
                for (size_t round = 1; round < AES_ROUNDS; round++)
                        state = _mm_aesdec_si128(state, keys[round]);
                *block = _mm_aesdeclast_si128(state, keys[AES_ROUNDS]);
        }
}

void install_aesni(struct backend *backend)
{
        backend->aes_prepare = prepare;
        backend->aes_encrypt = encrypt;
        backend->aes_decrypt = decrypt;
        backend->aes_instructions = true;
}
