/* Every operation on secrets in one shape, for the tests that watch what an operation gives away.
 * All the state is static, so that two runs use the same addresses. */
#ifndef TESTS_CRYPTO_OPERATIONS_H
#define TESTS_CRYPTO_OPERATIONS_H

#include "crypto/backend.h"

struct secrets {
        uint8_t key[32];
        uint8_t data[29 * 4096 + 64];
};

extern struct secrets secrets;

/* Sets up a key from `secrets` and runs the current operation on their data. */
void run_operation(void);

/* The bytes at the start of `secrets` that the current operation reads. */
size_t operation_secrets_size(void);

/* Makes each operation the current one, in several sizes and on every back end, and calls the
 * judge. That returns NULL or a complaint, which is printed. Returns the number of complaints. */
size_t judge_operations(const char *(*judge)(void));

#endif
