/* What the cipher tests share: seeded randomness and buffers against guard pages. */
#ifndef TESTS_CRYPTO_SUPPORT_H
#define TESTS_CRYPTO_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "crypto/backend.h"
#include "crypto/bytes.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Walks the back ends that this CPU runs, from NULL back to NULL. */
const struct backend *next_backend(const struct backend *backend);

size_t random_below(size_t limit);
void random_bytes(void *bytes, size_t size);

/* Mostly from `least` to `usual`, and now and then up to `most`. */
size_t random_length(size_t least, size_t usual, size_t most);

#define GUARDED_SLOTS 4
#define GUARDED_MAX_SIZE ((size_t)256 * 1024)

/* Random bytes that begin or end at an unmapped page, or lie at a random alignment. They last until
 * the next call for the same slot. */
uint8_t *guarded_bytes(size_t slot, size_t size);

/* Fails the test, naming the back end and the case, unless the two are equal. */
__attribute__((format(printf, 5, 6))) void expect_same(const struct backend *backend,
                                                       const void *actual, const void *expected,
                                                       size_t size, const char *format, ...);

#endif
