#include "support.h"

#include <stdio.h>
#include <sys/mman.h>

/* The largest page of any architecture that we run on. */
#define GUARD_SIZE ((size_t)64 * 1024)

const struct backend *next_backend(const struct backend *backend)
{
        size_t index = 0;

        while (backend && backend_at(index++) != backend)
                continue;
        return backend_at(index);
}

/* xorshift64* */
static uint32_t random_word(void)
{
        static uint64_t state = 0x786f6f6673;

        state ^= state >> 12;
        state ^= state << 25;
        state ^= state >> 27;
        return (uint32_t)(state * 0x2545f4914f6cdd1d >> 32);
}

size_t random_below(size_t limit)
{
        return random_word() % limit;
}

void random_bytes(void *bytes, size_t size)
{
        uint8_t *at = bytes;

        for (; size >= 4; at += 4, size -= 4)
                store32(at, random_word());
        while (size-- > 0)
                *at++ = (uint8_t)random_word();
}

size_t random_length(size_t least, size_t usual, size_t most)
{
        return least + random_below((random_below(8) == 0 ? most : usual) - least + 1);
}

static uint8_t *map_between_guards(void)
{
        uint8_t *area = mmap(NULL, GUARDED_MAX_SIZE + 2 * GUARD_SIZE, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        assert_true(area != MAP_FAILED);
        assert_int_equal(mprotect(area + GUARD_SIZE, GUARDED_MAX_SIZE, PROT_READ | PROT_WRITE), 0);
        return area + GUARD_SIZE;
}

uint8_t *guarded_bytes(size_t slot, size_t size)
{
        static uint8_t *areas[GUARDED_SLOTS];

        assert_true(size + 64 <= GUARDED_MAX_SIZE);
        if (!areas[slot])
                areas[slot] = map_between_guards();

        const size_t places[] = { 0, random_below(64), GUARDED_MAX_SIZE - size,
                                  GUARDED_MAX_SIZE - size };
        uint8_t *bytes = areas[slot] + places[random_below(COUNT_OF(places))];

        random_bytes(bytes, size);
        return bytes;
}

void expect_same(const struct backend *backend, const void *actual, const void *expected,
                 size_t size, const char *format, ...)
{
        const uint8_t *a = actual;
        const uint8_t *b = expected;
        char what[200];
        size_t at = 0;
        va_list arguments;

        if (memcmp(a, b, size) == 0)
                return;
        while (a[at] == b[at])
                at++;
        va_start(arguments, format);
        vsnprintf(what, sizeof(what), format, arguments);
        va_end(arguments);
        fail_msg("%s%s: %s: byte %zu of %zu is %02x, not %02x", backend->name,
                 backend->aes_instructions ? " with AES" : "", what, at, size, a[at], b[at]);
}
