/* Xoofff on one string, with a block in each lane. */
#ifndef ASM_X86_64_XOOFFF_LONE_H
#define ASM_X86_64_XOOFFF_LONE_H

#include "asm/x86_64/xoofff_batch.h"

#define GROUP_SIZE ((size_t)LANES * XOODOO_SIZE)

/* This many blocks are done sooner one by one than in a vector of mostly idle lanes. */
#define FEW_BLOCKS 2

/* Blocks for which rolle's sequence is computed in one go. */
#define ROLL_BLOCKS 64

static ALWAYS_INLINE quad window_plane(const uint32_t *window, size_t y)
{
        return (quad){ window[y], window[y + 3], window[y + 6], window[y + 9] };
}

/* x ^= P(block ^ mask) */
static ALWAYS_INLINE void compress_one(quad x[3], const uint32_t *mask, const uint8_t *block)
{
        quad a[3];

        UNROLL
        for (size_t y = 0; y < 3; y++)
                a[y] = quad_load(block + y * PLANE_SIZE) ^ window_plane(mask, y);
        planes_permute(a, XOOFFF_ROUNDS);
        UNROLL
        for (size_t y = 0; y < 3; y++)
                x[y] ^= a[y];
}

/* The same for `blocks` blocks. The last group may be partial, but must be readable in full. */
static NEVER_INLINE void compress_groups(quad x[3], const uint32_t *masks, const uint8_t *in,
                                         size_t blocks)
{
        vec sums[XOODOO_WORDS];

        UNROLL
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                sums[i] = vec_splat(0);
        for (size_t j = 0; j < blocks; j += LANES, in += GROUP_SIZE) {
                vec a[XOODOO_WORDS];

                load_blocks(a, in, XOODOO_SIZE);
                UNROLL
                for (size_t i = 0; i < XOODOO_WORDS; i++)
                        a[i] ^= vec_load(masks + j + xoofff_window_index(i));
                lanes_permute(a);

                vec used = vec_first_lanes(size_min(blocks - j, LANES));

                UNROLL
                for (size_t i = 0; i < XOODOO_WORDS; i++)
                        sums[i] ^= a[i] & used;
        }
        UNROLL
        for (size_t y = 0; y < 3; y++) {
                vec *plane = sums + 4 * y;
                quad parts[QUADS];

                vec_transpose_words(plane);
                vec_split(parts, plane[0] ^ plane[1] ^ plane[2] ^ plane[3]);
                UNROLL
                for (size_t q = 0; q < QUADS; q++)
                        x[y] ^= parts[q];
        }
}

/* Copies the string's bytes from `done` on, and its padding, in whole planes: a load that spans
 * several recent stores would stall. Returns the number of blocks. */
static ALWAYS_INLINE size_t copy_padded(uint8_t *to, const uint8_t *in, size_t done, size_t length,
                                        uint8_t pad)
{
        size_t size = length - done;
        size_t cut = size % PLANE_SIZE;
        size_t whole = size - cut;
        quad last = { 0 };

        for (size_t i = 0; i < whole; i += PLANE_SIZE) {
                quad plane = quad_load(in + done + i);

                __asm__("" : "+x"(plane)); /* or the loop becomes a call of memcpy() */
                quad_store(to + i, plane);
        }
        if (length >= PLANE_SIZE)
                last = (quad)_mm_shuffle_epi8((__m128i)quad_load(in + length - PLANE_SIZE),
                                              (__m128i)byte_shift(PLANE_SIZE - cut));
        else
                memcpy(&last, in, length);
        quad_store(to + whole, last | pad_plane(pad, cut));
        quad_store(to + whole + PLANE_SIZE, (quad){ 0 });
        quad_store(to + whole + 2 * PLANE_SIZE, (quad){ 0 });
        return size / XOODOO_SIZE + (pad != 0);
}

static void lone_compress(uint32_t *x, const uint32_t *start, const uint32_t *masks,
                          const uint8_t *in, size_t stride, size_t length, uint8_t pad)
{
        alignas(64) uint8_t rest[GROUP_SIZE + XOODOO_SIZE];
        size_t grouped = length / GROUP_SIZE * LANES;
        size_t left = copy_padded(rest, in, grouped * XOODOO_SIZE, length, pad);
        quad *sum = (quad *)x;

        (void)stride;
        UNROLL
        for (size_t y = 0; y < 3; y++)
                sum[y] = start ? quad_load(start + 4 * y) : (quad){ 0 };
        if (grouped > 0)
                compress_groups(sum, masks, in, grouped);
        if (left > FEW_BLOCKS)
                compress_groups(sum, masks + grouped, rest, left);
        else
                for (size_t j = 0; j < left; j++)
                        compress_one(sum, masks + grouped + j, rest + j * XOODOO_SIZE);
}

/* rolle: continues the sequence that starts with one window by at least `count` words. */
static ALWAYS_INLINE void extend_states(uint32_t *s, size_t count)
{
        quad first = quad_load(s);
        quad second = quad_load(s + 4);
        quad third = quad_load(s + 8);

        for (size_t i = 0; i < count; i += 4) {
                quad s1 = (quad)_mm_alignr_epi8((__m128i)second, (__m128i)first, 4);
                quad s2 = (quad)_mm_alignr_epi8((__m128i)second, (__m128i)first, 8);
                quad next = (s1 & s2) ^ quad_rol(first, 5) ^ quad_rol(s1, 13) ^ 7;

                quad_store(s + i + XOODOO_WORDS, next);
                first = second;
                second = third;
                third = next;
        }
}

/* block j ^= P(window j of `states`) ^ mask, for whole groups of blocks */
static NEVER_INLINE void expand_groups(const uint32_t *states, const uint32_t *mask, uint8_t *data,
                                       size_t groups)
{
        for (; groups > 0; groups--, states += LANES, data += GROUP_SIZE) {
                vec a[XOODOO_WORDS];

                UNROLL
                for (size_t i = 0; i < XOODOO_WORDS; i++)
                        a[i] = vec_load(states + xoofff_window_index(i));
                lanes_permute(a);
                xor_mask(a, mask);
                xor_blocks(data, XOODOO_SIZE, a);
        }
}

/* data ^= stream, where the stream may be read to the end of its last plane. */
static ALWAYS_INLINE void xor_stream(uint8_t *data, const uint8_t *stream, size_t length)
{
        size_t cut = length % PLANE_SIZE;
        size_t whole = length - cut;

        if (whole == 0) {
                xor_bytes(data, data, stream, length);
                return;
        }

        /* The last 16 bytes overlap the whole planes, so they are read before those are written. */
        quad last = quad_load(data + length - PLANE_SIZE) ^ quad_load(stream + length - PLANE_SIZE);

        for (size_t i = 0; i < whole; i += PLANE_SIZE)
                quad_store(data + i, quad_load(data + i) ^ quad_load(stream + i));
        if (cut > 0)
                quad_store(data + length - PLANE_SIZE, last);
}

static ALWAYS_INLINE void expand_few(quad y[3], const uint32_t *mask, uint8_t *data, size_t length)
{
        quad stream[3 * FEW_BLOCKS];

        for (size_t j = 0; j * XOODOO_SIZE < length; j++) {
                quad a[3] = { y[0], y[1], y[2] };
                /* rolle, of which only the first word is wanted */
                quad t = (a[1] & a[2]) ^ quad_rol(a[0], 5) ^ quad_rol(a[1], 13) ^ 7;

                y[0] = a[1];
                y[1] = a[2];
                y[2] = (quad)_mm_alignr_epi8((__m128i)t, (__m128i)a[0], 4);
                planes_permute(a, XOOFFF_ROUNDS);
                UNROLL
                for (size_t i = 0; i < 3; i++)
                        stream[3 * j + i] = a[i] ^ window_plane(mask, i);
        }
        xor_stream(data, (uint8_t *)stream, length);
}

static void expand_many(const uint32_t *y, const uint32_t *mask, uint8_t *data, size_t length)
{
        alignas(64) uint32_t states[XOODOO_WORDS + ROLL_BLOCKS];

        UNROLL
        for (size_t i = 0; i < XOODOO_WORDS; i++)
                states[xoofff_window_index(i)] = y[i];
        while (length > 0) {
                size_t size = size_min(length, (size_t)ROLL_BLOCKS * XOODOO_SIZE);
                size_t groups = size / GROUP_SIZE;
                size_t rest = size % GROUP_SIZE;

                extend_states(states, (groups + (rest > 0)) * LANES);
                expand_groups(states, mask, data, groups);
                if (rest > 0) {
                        vec stream[XOODOO_WORDS];

                        UNROLL
                        for (size_t i = 0; i < XOODOO_WORDS; i++)
                                stream[i] = vec_splat(0);
                        expand_groups(states + groups * LANES, mask, (uint8_t *)stream, 1);
                        xor_stream(data + size - rest, (uint8_t *)stream, rest);
                }
                memcpy(states, states + ROLL_BLOCKS, XOODOO_SIZE);
                data += size;
                length -= size;
        }
}

static void lone_expand(uint32_t *x, const uint32_t *mask, uint8_t *data, size_t stride,
                        size_t length, bool permute)
{
        (void)stride;
        if (permute)
                xoodoo_one(x, XOOFFF_ROUNDS);
        if (length <= (size_t)FEW_BLOCKS * XOODOO_SIZE)
                expand_few((quad *)x, mask, data, length);
        else
                expand_many(x, mask, data, length);
}

#endif
