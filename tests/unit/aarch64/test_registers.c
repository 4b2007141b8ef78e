/* The assembly keeps the callee-saved registers, and x18, which the platform may reserve.
 * tests/unit/crypto checks what it computes. */
#include <sys/auxv.h>

#include "asm/aarch64/aarch64.h"
#include "tests/unit/crypto/support.h"

#define CORE_REGISTERS 12  /* x18 to x29 */
#define VECTOR_REGISTERS 8 /* d8 to d15 */
#define KEPT (CORE_REGISTERS + VECTOR_REGISTERS)

typedef void any_fn(void);

void checked_call(any_fn *function, const uintptr_t arguments[6], uint64_t registers[KEPT]);
any_fn spoil_x18_and_d15;

/* Any bytes will do as keys, states and data. */
static alignas(64) uint8_t buffers[3][8192];

#define A ((uintptr_t)buffers[0])
#define B ((uintptr_t)buffers[1])
#define C ((uintptr_t)buffers[2])

/* A bit for each register that the call changes, from x18 up and then from d8 up. */
static uint32_t changed_by(any_fn *function, const uintptr_t arguments[6])
{
        uint64_t before[KEPT];
        uint64_t after[KEPT];
        uint32_t changed = 0;

        random_bytes(buffers, sizeof(buffers));
        random_bytes(before, sizeof(before));
        memcpy(after, before, sizeof(before));
        checked_call(function, arguments, after);
        for (size_t i = 0; i < KEPT; i++)
                changed |= (uint32_t)(before[i] != after[i]) << i;
        return changed;
}

#define EXPECT_KEPT(function, ...)                                                                 \
        assert_int_equal(changed_by((any_fn *)(function), (uintptr_t[6]){ __VA_ARGS__ }), 0)

static void a_register_changed_on_purpose_is_found(void **state)
{
        (void)state;
        assert_int_equal(changed_by(spoil_x18_and_d15, (uintptr_t[6]){ 0 }), 1 | 1 << (KEPT - 1));
}

static void xoodoo_and_xoofff_keep_the_registers(void **state)
{
        (void)state;
        for (uintptr_t rounds = 6; rounds <= 12; rounds += 6) {
                EXPECT_KEPT(xoodoo_one_neon, A, rounds);
                EXPECT_KEPT(xoodoo_six_neon, A, rounds);
        }
        for (uintptr_t blocks = 0; blocks <= 12; blocks++) {
                EXPECT_KEPT(xoofff_compress_one_neon, A, B, C, blocks);
                EXPECT_KEPT(xoofff_expand_one_neon, A, B, C, blocks);
                EXPECT_KEPT(xoofff_compress_six_neon, A, B, C, blocks, 1024);
                EXPECT_KEPT(xoofff_expand_six_neon, A, B, C, blocks, 1024);
        }
}

static void chacha_and_the_hashes_keep_the_registers(void **state)
{
        (void)state;
        EXPECT_KEPT(chacha_five_neon, A, B, C, 2, 12);
        EXPECT_KEPT(hchacha_five_neon, A, B, C, 12);
        EXPECT_KEPT(hchacha_one_neon, A, B, C, 12);
        EXPECT_KEPT(poly1305_neon, A, B, C, 64, 3, 2);
        for (uintptr_t length = 1024; length < 1024 + 64; length += 16)
                EXPECT_KEPT(nh_one_neon, A, B, C, length);
}

static void bit_sliced_aes_keeps_the_registers(void **state)
{
        (void)state;
        EXPECT_KEPT(aes_encrypt_eight_neon, A, B, C);
        EXPECT_KEPT(aes_decrypt_eight_neon, A, B, C);
}

static void aes_by_its_instructions_keeps_the_registers(void **state)
{
        (void)state;
        if (!(getauxval(AT_HWCAP) & HWCAP_AES)) {
                print_message("this CPU has no AES instructions\n");
                skip();
        }
        EXPECT_KEPT(aes_encrypt_instructions_neon, A, B, 2);
        EXPECT_KEPT(aes_decrypt_instructions_neon, A, B, 2);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(a_register_changed_on_purpose_is_found),
                cmocka_unit_test(xoodoo_and_xoofff_keep_the_registers),
                cmocka_unit_test(chacha_and_the_hashes_keep_the_registers),
                cmocka_unit_test(bit_sliced_aes_keeps_the_registers),
                cmocka_unit_test(aes_by_its_instructions_keeps_the_registers),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
