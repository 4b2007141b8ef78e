/* Runs under valgrind, which reports a branch or an address that depends on undefined memory. So
 * keys and data are marked undefined. */
#include <valgrind/memcheck.h>

#include "operations.h"
#include "support.h"

static unsigned errors_in(void (*call)(void), size_t secrets_size)
{
        unsigned before = VALGRIND_COUNT_ERRORS;

        random_bytes(&secrets, secrets_size);
        VALGRIND_MAKE_MEM_UNDEFINED(&secrets, secrets_size);
        call();
        return VALGRIND_COUNT_ERRORS - before;
}

static void look_up_secret_on_purpose(void)
{
        static volatile uint8_t table[256];

        table[0] = table[secrets.key[0]];
}

static void a_table_look_up_is_caught(void **state)
{
        (void)state;
        print_message("valgrind should now report look_up_secret_on_purpose\n");
        assert_int_equal(errors_in(look_up_secret_on_purpose, 1), 1);
}

static const char *judge_timing(void)
{
        if (errors_in(run_operation, operation_secrets_size()) > 0)
                return "a secret decides a branch or an address";
        return NULL;
}

static void no_secret_decides_a_branch_or_an_address(void **state)
{
        (void)state;
        assert_true(RUNNING_ON_VALGRIND);
        assert_int_equal(judge_operations(judge_timing), 0);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(a_table_look_up_is_caught),
                cmocka_unit_test(no_secret_decides_a_branch_or_an_address),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
