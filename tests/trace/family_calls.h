/* The marked calls of the Xoodoo family beyond Xoofff-WBC. */
#ifndef TESTS_TRACE_FAMILY_CALLS_H
#define TESTS_TRACE_FAMILY_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void mark(void);

/* Seals, hashes or permutes `count` messages of `length` bytes in place, as `xoofs bench --all`
 * does under the same name. key has 32 bytes, and data has room for a tag after the messages.
 * Returns false if there is no such call. */
bool make_family_call(const char *name, const uint8_t *key, uint8_t *data, size_t length,
                      size_t count);

#endif
