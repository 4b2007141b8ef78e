/* A call is made twice with different secrets. Whatever then differs on the stack is a secret that
 * was left behind. */
#include <stdio.h>

#include "operations.h"
#include "support.h"

#define DEPTH 32768

/* The sizes to wipe are those of optimised code, and a sanitizer makes every frame larger. */
#if defined(__OPTIMIZE__) && !defined(SANITIZED)
#define FRAMES_AS_SHIPPED true
#else
#define FRAMES_AS_SHIPPED false
#endif

static uint8_t snapshot[DEPTH];

static NEVER_INLINE void leave_the_secret(void)
{
        uint8_t copy[512];

        memcpy(copy, secrets.key, sizeof(secrets.key));
        __asm__ volatile("" : : "r"(copy) : "memory");
}

static NEVER_INLINE void take_snapshot(void)
{
        uint8_t below[DEPTH];

        /* Tells the compiler that the array has been written, as indeed it has. */
        __asm__ volatile("" : "=m"(below));
        memcpy(snapshot, below, sizeof(below));
}

static NEVER_INLINE void run(void (*call)(void))
{
        random_bytes(&secrets, operation_secrets_size());
        wipe_stack(DEPTH + 1024);
        call();
        take_snapshot();
        __asm__ volatile("" : : : "memory");
}

/* How far down the deepest secret byte lies, or 0 if there is none. */
static size_t deepest_residue(void (*call)(void))
{
        static uint8_t previous[DEPTH];
        /* In a register, this would be pushed and look like a secret. */
        static volatile unsigned runs;

        /* The first of three runs lets the dynamic linker do its work. */
        for (runs = 0; runs < 3; runs++) {
                memcpy(previous, snapshot, DEPTH);
                run(call);
        }
        for (size_t i = 0; i < DEPTH; i++)
                if (previous[i] != snapshot[i])
                        return DEPTH - i;
        return 0;
}

static const char *judge_stack(void)
{
        static char complaint[64];
        size_t depth = deepest_residue(run_operation);

        snprintf(complaint, sizeof(complaint), "a secret is left %zu bytes down", depth);
        return depth > 0 ? complaint : NULL;
}

static void require_frames_as_shipped(void)
{
        if (!FRAMES_AS_SHIPPED) {
                print_message("this build's stack frames are not those that ship\n");
                skip();
        }
}

static void a_secret_left_on_purpose_is_found(void **state)
{
        (void)state;
        require_frames_as_shipped();

        assert_true(deepest_residue(leave_the_secret) > 0);
}

static void no_operation_leaves_a_secret_on_the_stack(void **state)
{
        (void)state;
        require_frames_as_shipped();
        assert_int_equal(judge_operations(judge_stack), 0);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(a_secret_left_on_purpose_is_found),
                cmocka_unit_test(no_operation_leaves_a_secret_on_the_stack),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
