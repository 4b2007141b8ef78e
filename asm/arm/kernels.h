/* The 32-bit ARM assembly. It works on whole blocks; the _arm.c files in crypto/ make
 * it into the kernels of crypto/kernels.h, whose rules and names hold here.
 *
 * No count is 0, and states and NH's key are aligned to 16 bytes. The functions leave secrets in
 * their frames, for the back end's spill_size to cover. */
#ifndef ASM_ARM_KERNELS_H
#define ASM_ARM_KERNELS_H

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#define NEON_LANES 4

void xoodoo_armv6(uint32_t *state, unsigned rounds);
void xoodoo_four_neon(uint32_t *states, unsigned rounds);

/* Xoofff on one string. The final block is at `last`, wherever that is. A group is four blocks.
 * Expansion leaves y rolled for the block that follows. */
void xoofff_compress_armv6(uint32_t *x, const uint32_t *start, const uint32_t *masks,
                           const uint8_t *in, size_t blocks, const uint8_t *last);
void xoofff_compress_lone_neon(uint32_t *x, const uint32_t *start, const uint32_t *masks,
                               const uint8_t *in, size_t groups, const uint8_t *last);
void xoofff_expand_armv6(uint32_t *y, const uint32_t *mask, uint8_t *data, size_t blocks,
                         uint8_t *last);
void xoofff_expand_lone_neon(uint32_t *y, const uint32_t *mask, uint8_t *data, size_t groups,
                             uint8_t *last);

/* Xoofff on four strings, with states laid out as for xoodoo_four_neon(). */
void xoofff_compress_batch_neon(uint32_t *x, const uint32_t *start, const uint32_t *masks,
                                const uint8_t *in, size_t stride, size_t blocks);
void xoofff_expand_batch_neon(uint32_t *y, const uint32_t *mask, uint8_t *data, size_t stride,
                              size_t blocks);

void hchacha_armv6(uint32_t subkey[8], const uint32_t state[16], unsigned rounds);

/* These XOR the stream onto in, and advance the counter in state[12]. chacha_neon() takes groups of
 * four blocks, of which the last may be 16, 32 or 48 bytes short. */
void chacha_armv6(uint32_t state[16], uint8_t *out, const uint8_t *in, size_t blocks,
                  unsigned rounds);
void chacha_neon(uint32_t state[16], uint8_t *out, const uint8_t *in, size_t length,
                 unsigned rounds);

/* One chunk of nh_fn, and one item. */
void nh_chunk_armv6(const uint32_t *key, uint8_t *hash, const uint8_t *in, size_t length);
void nh_item_neon(const uint32_t *key, uint8_t *hashes, const uint8_t *in, size_t length);

/* A multiplier in base 2^26. No limb is above 2^26. */
struct poly1305_limbs {
        uint32_t limb[5];
        uint32_t times_5[4]; /* limbs 1 to 4 */
        uint32_t unused;
};

/* One item of poly1305_fn. It takes sum[4] up to 9, and leaves it at most 4. */
void poly1305_item_armv6(const uint32_t r[4], uint32_t sum[5], const uint8_t *in, size_t blocks);

/* Two items with adjacent sums, and with their blocks `step` bytes apart. `powers` is the
 * multiplier and its square. It leaves each sum[4] at most 4. */
void poly1305_pair_neon(const struct poly1305_limbs powers[2], uint32_t *sums, const uint8_t *first,
                        const uint8_t *second, size_t step, size_t blocks);

/* A group is four adjacent blocks. */
void aes_encrypt_sliced_neon(const uint64_t *sliced_key, uint8_t *blocks, size_t groups);
void aes_decrypt_sliced_neon(const uint64_t *sliced_key, uint8_t *blocks, size_t groups);

/* One direction of AES, in the order of use. Each pair is two functions of a nibble, to be summed.
 */
struct aes_single_schedule {
        alignas(16) uint8_t shift_rows[16];
        uint8_t first_key[16];
        uint8_t enter[2][16];  /* from a byte's high and low bits to its two nibbles */
        uint8_t mix[4][2][16]; /* from i' and j' to the S-box times each coefficient, as nibbles */
        uint8_t round_keys[13][16];
        uint8_t leave[2][16]; /* from i' and j' to the S-box, as a byte */
        uint8_t last_key[16];
};

void aes_single_neon(const struct aes_single_schedule *schedule, uint8_t block[16]);

#endif
