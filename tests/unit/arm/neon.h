#ifndef TESTS_ARM_NEON_H
#define TESTS_ARM_NEON_H

#include "tests/unit/crypto/support.h"

/* Skips the test on a CPU without NEON. */
static inline void require_neon(void)
{
        for (size_t i = 0; backend_at(i); i++)
                if (strcmp(backend_at(i)->name, "neon") == 0)
                        return;
        print_message("this CPU has no NEON\n");
        skip();
}

#endif
