/* NH with Adiantum's parameters: 32-bit words, stride 2, four passes. */
#include "crypto/nh.h"

#include "crypto/bytes.h"

static ALWAYS_INLINE void add_unit(uint64_t sums[4], const uint32_t *key, const uint8_t *unit)
{
        const uint32_t m[4] = { load32(unit), load32(unit + 4), load32(unit + 8),
                                load32(unit + 12) };

        UNROLL
        for (size_t pass = 0; pass < 4; pass++) {
                const uint32_t *k = key + 4 * pass;

                sums[pass] += (uint64_t)(m[0] + k[0]) * (m[2] + k[2]);
                sums[pass] += (uint64_t)(m[1] + k[1]) * (m[3] + k[3]);
        }
}

static void hash_chunk(const uint32_t *key, uint8_t *hash, const uint8_t *chunk, size_t size)
{
        uint64_t sums[4] = { 0 };

        for (size_t offset = 0; offset < size; offset += NH_UNIT)
                add_unit(sums, key + offset / 4, chunk + offset);
        for (size_t pass = 0; pass < 4; pass++)
                store64(hash + 8 * pass, sums[pass]);
}

void nh_portable(const uint32_t key[NH_KEY_WORDS], uint8_t *hashes, size_t hash_stride,
                 const uint8_t *in, size_t stride, size_t length, size_t count)
{
        for (size_t i = 0; i < count; i++) {
                uint8_t *hash = hashes + i * hash_stride;

                for (size_t done = 0; done < length; done += NH_CHUNK_SIZE, hash += NH_HASH_SIZE)
                        hash_chunk(key, hash, in + i * stride + done,
                                   size_min(length - done, NH_CHUNK_SIZE));
        }
}

void nh_add_tail(const uint32_t key[NH_KEY_WORDS], uint8_t hash[NH_HASH_SIZE], size_t offset,
                 const uint8_t *tail, size_t size)
{
        uint8_t unit[NH_UNIT] = { 0 };
        uint64_t sums[4] = { 0 };

        memcpy(unit, tail, size);
        add_unit(sums, key + offset / 4, unit);
        for (size_t pass = 0; pass < 4; pass++)
                store64(hash + 8 * pass, load64(hash + 8 * pass) + sums[pass]);
        wipe(unit, sizeof(unit));
        wipe(sums, sizeof(sums));
}
