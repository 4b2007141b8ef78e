/* A call is made twice with different secrets. Whatever then differs on the stack is a secret that
 * was left behind. */
#include "crypto/wide.h"
#include "support.h"

#define DEPTH 32768
#define MAX_SIZE (29 * 4096)

/* The sizes to wipe are those of optimised code, and a sanitizer makes every frame larger. */
#if defined(__OPTIMIZE__) && !defined(SANITIZED)
#define FRAMES_AS_SHIPPED true
#else
#define FRAMES_AS_SHIPPED false
#endif

/* All static, so that the two runs use the same addresses. */
static const struct backend *backend_in_test;
static enum wide_cipher cipher_in_test;
static size_t length_in_test, count_in_test;
static uint8_t secret[WIDE_KEY_SIZE];
static uint8_t data[MAX_SIZE];
static struct wide_key key;
static const struct tweak tweak = { (const uint8_t[32]){ 0 }, 32 };
static uint8_t snapshot[DEPTH];

static void set_key(void)
{
        wide_set_key_on(&key, backend_in_test, cipher_in_test, secret);
}

static void encrypt(void)
{
        wide_encrypt(&key, &tweak, data, data, length_in_test, count_in_test);
}

static void decrypt(void)
{
        wide_decrypt(&key, &tweak, data, data, length_in_test, count_in_test);
}

static NEVER_INLINE void leave_the_secret(void)
{
        uint8_t copy[512];

        memcpy(copy, secret, sizeof(secret));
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
        random_bytes(secret, sizeof(secret));
        random_bytes(data, length_in_test * count_in_test);
        set_key();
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

static size_t count_leaks(void (*call)(void), const char *what)
{
        size_t depth = deepest_residue(call);

        if (depth > 0)
                print_error("%s%s: %s %s, %zu x %zu: a secret is left %zu bytes down\n",
                            backend_in_test->name,
                            backend_in_test->aes_instructions ? " with AES" : "",
                            wide_cipher_name(cipher_in_test), what, count_in_test, length_in_test,
                            depth);
        return depth > 0;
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
        backend_in_test = backend_at(0);
        assert_true(deepest_residue(leave_the_secret) > 0);
}

static void no_wide_block_call_leaves_a_secret_on_the_stack(void **state)
{
        static const enum wide_cipher ciphers[] = { WIDE_XOOFFF_WBC, WIDE_ADIANTUM, WIDE_HPOLYC };
        static const size_t shapes[][2] = { { 32, 1 },   { 301, 1 }, { 512, 1 },  { 4096, 1 },
                                            { 9000, 1 }, { 301, 7 }, { 512, 29 }, { 4096, 16 } };
        size_t leaks = 0;

        (void)state;
        require_frames_as_shipped();
        for (const struct backend *backend = NULL; (backend = next_backend(backend));) {
                backend_in_test = backend;
                for (size_t i = 0; i < COUNT_OF(ciphers); i++) {
                        cipher_in_test = ciphers[i];
                        leaks += count_leaks(set_key, "key set-up");
                        for (size_t j = 0; j < COUNT_OF(shapes); j++) {
                                length_in_test = shapes[j][0];
                                count_in_test = shapes[j][1];
                                leaks += count_leaks(encrypt, "enciphering");
                                leaks += count_leaks(decrypt, "deciphering");
                        }
                }
        }
        assert_int_equal(leaks, 0);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(a_secret_left_on_purpose_is_found),
                cmocka_unit_test(no_wide_block_call_leaves_a_secret_on_the_stack),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
