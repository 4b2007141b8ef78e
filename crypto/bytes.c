#include "crypto/bytes.h"

#include <alloca.h>

#ifdef CRYPTO_VALGRIND
#include <valgrind/memcheck.h>
#endif

/* x86 compilers align the stack by pushing a dead register, which may still hold a secret. */
#if defined(__x86_64__) && __has_attribute(zero_call_used_regs)
#define CLEARS_REGISTERS __attribute__((zero_call_used_regs("all-gpr")))
#else
#define CLEARS_REGISTERS
#endif

CLEARS_REGISTERS __attribute__((noinline, no_sanitize_address)) void wipe_stack_below(size_t size)
{
#ifdef __arm__
        /* glibc's memset is three times slower here, which a lone small sector feels. */
        size_t lines = (size + 63) / 64;
        volatile uint64_t *words = alloca(64 * lines);

        for (; lines > 0; lines--, words += 8) {
                UNROLL
                for (size_t i = 0; i < 8; i++)
                        words[i] = 0;
        }
#else
        wipe(alloca(size), size);
#endif
}

bool secrets_equal(const uint8_t *a, const uint8_t *b, size_t length)
{
        uint32_t difference = 0;

        for (size_t i = 0; i < length; i++) {
                difference |= a[i] ^ b[i];
                /* Hides the value, so that the compiler cannot leave the loop early. */
                __asm__("" : "+r"(difference));
        }
        uint32_t equal = (difference - 1) >> 31;
#ifdef CRYPTO_VALGRIND
        /* The one place where something derived from a secret becomes public. */
        VALGRIND_MAKE_MEM_DEFINED(&equal, sizeof(equal));
#endif
        return equal;
}
