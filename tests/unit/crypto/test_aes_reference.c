#include <openssl/evp.h>

#include "crypto/aes.h"
#include "support.h"

static void openssl_aes(const uint8_t *secret, uint8_t *out, const uint8_t *in, int size,
                        bool encrypt)
{
        EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
        int written = 0;

        assert_true(EVP_CipherInit_ex(context, EVP_aes_256_ecb(), NULL, secret, NULL, encrypt));
        assert_true(EVP_CIPHER_CTX_set_padding(context, 0));
        assert_true(EVP_CipherUpdate(context, out, &written, in, size));
        assert_int_equal(written, size);
        EVP_CIPHER_CTX_free(context);
}

static void aes_equals_openssls_in_both_directions(void **state)
{
        alignas(16) uint8_t blocks[HBSH_MAX_BATCH * AES_BLOCK];
        uint8_t expected[sizeof(blocks)];
        uint8_t secret[AES_KEY_SIZE];
        struct aes_key key;

        (void)state;
        for (const struct backend *backend = NULL; (backend = next_backend(backend));) {
                for (size_t trial = 0; trial < 200; trial++) {
                        size_t count = 1 + random_below(backend->hbsh_batch);
                        bool encrypt = trial % 2;

                        random_bytes(secret, sizeof(secret));
                        random_bytes(blocks, sizeof(blocks));
                        openssl_aes(secret, expected, blocks, (int)count * AES_BLOCK, encrypt);
                        aes_set_key(&key, backend, secret);
                        (encrypt ? backend->aes_encrypt : backend->aes_decrypt)(&key, blocks,
                                                                                count);
                        expect_same(backend, blocks, expected, count * AES_BLOCK, "%s %zu blocks",
                                    encrypt ? "enciphering" : "deciphering", count);
                }
        }
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(aes_equals_openssls_in_both_directions),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
