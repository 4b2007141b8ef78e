/* The Poly1305 assembly at the very bounds of its inputs, which random keys never come near. */
#include "asm/arm/kernels.h"
#include "crypto/poly1305.h"
#include "neon.h"

#define ONES UINT32_MAX
#define MOST_BLOCKS 5

static uint8_t message[MOST_BLOCKS * POLY1305_BLOCK];

static void expect_congruent(const struct poly1305_sum *actual, const struct poly1305_sum *wanted)
{
        struct uint128 a = poly1305_result(actual);
        struct uint128 b = poly1305_result(wanted);

        assert_in_range(actual->h[4], 0, 4);
        assert_memory_equal(&a, &b, sizeof(a));
}

static void the_scalar_kernel_takes_the_largest_key_and_sum(void **unused)
{
        const struct poly1305_key key = { .r = { 0x0fffffff, 0x0ffffffc, 0x0ffffffc, 0x0ffffffc } };

        (void)unused;
        for (size_t blocks = 1; blocks <= MOST_BLOCKS; blocks++) {
                /* The same number, since 2^130 is 5. */
                struct poly1305_sum sum = { { ONES - 5, ONES, ONES, ONES, 9 } };
                struct poly1305_sum wanted = { { ONES, ONES, ONES, ONES, 5 } };

                poly1305_item_armv6(key.r, sum.h, message, blocks);
                poly1305_portable(&key, &wanted, message, 0, blocks, 1);
                expect_congruent(&sum, &wanted);
        }
}

/* The limbs of 2^130 - 5 + n, for n <= 5. All of them are as large as limbs get. */
static struct poly1305_limbs largest_limbs(uint32_t n)
{
        const uint32_t top = (1 << 26) - 1;

        return (struct poly1305_limbs){ .limb = { top - 4 + n, top, top, top, top },
                                        .times_5 = { 5 * top, 5 * top, 5 * top, 5 * top } };
}

static void the_neon_kernel_takes_the_largest_limbs_and_sums(void **unused)
{
        const struct poly1305_limbs powers[2] = { largest_limbs(2), largest_limbs(4) };
        const struct poly1305_key key = { .r = { 2 } };

        (void)unused;
        require_neon();
        for (size_t blocks = 1; blocks <= MOST_BLOCKS; blocks++) {
                struct poly1305_sum wanted = { { ONES, ONES, ONES, ONES, 7 } };
                struct poly1305_sum sums[2] = { wanted, wanted };

                poly1305_pair_neon(powers, sums[0].h, message, message, POLY1305_BLOCK, blocks);
                poly1305_portable(&key, &wanted, message, 0, blocks, 1);
                expect_congruent(&sums[0], &wanted);
                expect_congruent(&sums[1], &wanted);
        }
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(the_scalar_kernel_takes_the_largest_key_and_sum),
                cmocka_unit_test(the_neon_kernel_takes_the_largest_limbs_and_sums),
        };

        memset(message, 0xff, sizeof(message));
        return cmocka_run_group_tests(tests, NULL, NULL);
}
