/* Whole calls on every back end, against portable C taking one sector at a time. */
#include "crypto/wide.h"
#include "support.h"

#define MAX_TWEAK 6000

struct call {
        enum wide_cipher cipher;
        size_t length;
        size_t count;
        size_t tweak_length;
        uint64_t first_number; /* 0 for a random one */
};

static void encrypt_one_by_one(const struct call *call, const uint8_t *secret, const uint8_t *first,
                               uint8_t *sectors)
{
        uint8_t bytes[MAX_TWEAK];
        const struct tweak tweak = { bytes, call->tweak_length };
        struct wide_key key;

        wide_set_key_on(&key, backend_at(0), call->cipher, secret);
        memcpy(bytes, first, call->tweak_length);
        for (size_t i = 0; i < call->count; i++, sectors += call->length) {
                if (i > 0)
                        store64(bytes, load64(bytes) + 1);
                wide_encrypt(&key, &tweak, sectors, sectors, call->length, 1);
        }
}

static void check(struct call call)
{
        static uint8_t plain[GUARDED_MAX_SIZE];
        static uint8_t cipher[GUARDED_MAX_SIZE];
        const char *name = wide_cipher_name(call.cipher);
        size_t size = call.length * call.count;
        uint8_t *tweak_bytes = guarded_bytes(2, call.tweak_length);
        const struct tweak tweak = { tweak_bytes, call.tweak_length };
        uint8_t secret[WIDE_KEY_SIZE];
        struct wide_key key;

        if (call.first_number)
                store64(tweak_bytes, call.first_number);
        random_bytes(secret, sizeof(secret));
        random_bytes(plain, size);
        memcpy(cipher, plain, size);
        encrypt_one_by_one(&call, secret, tweak_bytes, cipher);

        for (const struct backend *backend = NULL; (backend = next_backend(backend));) {
                uint8_t *in = memcpy(guarded_bytes(0, size), plain, size);
                uint8_t *out = random_below(2) ? in : guarded_bytes(1, size);

                wide_set_key_on(&key, backend, call.cipher, secret);
                wide_encrypt(&key, &tweak, out, in, call.length, call.count);
                expect_same(backend, out, cipher, size, "%s of %zu x %zu, tweak of %zu", name,
                            call.count, call.length, call.tweak_length);
                if (out != in) {
                        expect_same(backend, in, plain, size, "%s's input", name);
                        memset(in, 0, size);
                }
                wide_decrypt(&key, &tweak, in, out, call.length, call.count);
                expect_same(backend, in, plain, size, "undoing %s of %zu x %zu, tweak of %zu", name,
                            call.count, call.length, call.tweak_length);
        }
}

static void every_back_end_gives_the_known_answers(void **state)
{
        (void)state;
        for (const struct backend *backend = NULL; (backend = next_backend(backend));) {
                print_message("back end %s%s\n", backend->name,
                              backend->aes_instructions ? " with AES instructions" : "");
                for (enum wide_cipher cipher = 0; cipher < WIDE_CIPHERS; cipher++)
                        assert_true(wide_self_test_on(backend, cipher));
        }
}

static void expand_nothing(uint32_t *x, const uint32_t *mask, uint8_t *data, size_t stride,
                           size_t length, bool permute)
{
        (void)x, (void)mask, (void)data, (void)stride, (void)length, (void)permute;
}

static void the_self_test_catches_a_broken_kernel(void **state)
{
        struct backend broken = *backend_at(0);

        (void)state;
        broken.xoofff_batch[0] =
                (struct xoofff_kernels){ 4, xoofff_compress_portable, expand_nothing };
        broken.aes_decrypt = aes_encrypt_portable;
        assert_false(wide_self_test_on(&broken, WIDE_XOOFFF_WBC));
        assert_false(wide_self_test_on(&broken, WIDE_ADIANTUM));
}

static void a_lone_sector_may_have_any_short_length(void **state)
{
        (void)state;
        for (enum wide_cipher cipher = WIDE_XOOFFF_WBC; cipher <= WIDE_ADIANTUM; cipher++)
                for (size_t length = wide_min_length(cipher); length <= 300; length++)
                        check((struct call){ cipher, length, 1, length % 100, 0 });
}

static void the_volumes_sectors_come_in_any_count(void **state)
{
        (void)state;
        for (enum wide_cipher cipher = WIDE_XOOFFF_WBC; cipher <= WIDE_ADIANTUM; cipher++) {
                for (size_t count = 0; count <= 33; count++)
                        check((struct call){ cipher, 512, count, 32, 0 });
                for (size_t count = 1; count <= 33; count += 7)
                        check((struct call){ cipher, 4096, count, 32, 0 });
        }
}

static void a_batch_may_have_any_length_count_and_tweak(void **state)
{
        (void)state;
        for (size_t trial = 0; trial < 140; trial++) {
                enum wide_cipher cipher = trial % 2 ? WIDE_XOOFFF_WBC : trial / 2 % WIDE_CIPHERS;

                check((struct call){ cipher, random_length(wide_min_length(cipher), 600, 5000),
                                     1 + random_below(33), random_length(8, 100, 300), 0 });
        }
}

static void sectors_and_tweaks_may_outrun_the_precomputed_masks(void **state)
{
        (void)state;
        for (enum wide_cipher cipher = WIDE_XOOFFF_WBC; cipher <= WIDE_ADIANTUM; cipher++) {
                check((struct call){ cipher, 6200, 21, 32, 0 });
                check((struct call){ cipher, 100, 21, MAX_TWEAK, 0 });
                check((struct call){ cipher, 4096 + 16 + 5, 5, 1700, 0 });
                check((struct call){ cipher, 70001, 1, 32, 0 });
        }
}

static void the_sector_number_carries_through_8_bytes_and_no_further(void **state)
{
        (void)state;
        for (enum wide_cipher cipher = 0; cipher < WIDE_CIPHERS; cipher++) {
                check((struct call){ cipher, 64, 17, 32, UINT32_MAX - 2 });
                check((struct call){ cipher, 64, 17, 32, UINT64_MAX - 2 });
        }
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(every_back_end_gives_the_known_answers),
                cmocka_unit_test(the_self_test_catches_a_broken_kernel),
                cmocka_unit_test(a_lone_sector_may_have_any_short_length),
                cmocka_unit_test(the_volumes_sectors_come_in_any_count),
                cmocka_unit_test(a_batch_may_have_any_length_count_and_tweak),
                cmocka_unit_test(sectors_and_tweaks_may_outrun_the_precomputed_masks),
                cmocka_unit_test(the_sector_number_carries_through_8_bytes_and_no_further),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
