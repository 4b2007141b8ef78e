/* The known answers that a mount checks before it touches data. */
#include "crypto/bytes.h"
#include "crypto/wide.h"

/* 16 + 8 + 4 + 1 sectors reach every width of kernel. */
#define SECTORS 29
#define SECTOR_SIZE 512
#define LONE_SIZE 4096

/* FNV-1a of the ciphertexts made below. They come from the portable back end, which the vector
 * files vouch for. */
static const struct {
        uint64_t lone;
        uint64_t batch;
} answers[WIDE_CIPHERS] = {
        [WIDE_XOOFFF_WBC] = { 0xbc70c85d895c9d16, 0x9f3befc15b5d5e4b },
        [WIDE_ADIANTUM] = { 0x870edf9cf99285c7, 0xa82a4496087cadc1 },
        [WIDE_ADIANTUM_20] = { 0x705902198e47aa36, 0x5dcb1c653b61769c },
        [WIDE_ADIANTUM_8] = { 0x8ae58ba35307bdc1, 0x20793fb3388be7a5 },
        [WIDE_HPOLYC] = { 0xa3d67b2d710bd3e1, 0x56dce5084156b71d },
        [WIDE_HPOLYC_8] = { 0xe841ca0c5ffebc83, 0xf1b9ad8f7883c9b2 },
        [WIDE_HPOLYC_20] = { 0xfd87dbd7218debd5, 0x12d646e6dcd095e3 },
};

static uint8_t pattern(size_t position)
{
        return (uint8_t)(position % 251);
}

static uint64_t checksum(const uint8_t *bytes, size_t length)
{
        uint64_t sum = 0xcbf29ce484222325;

        for (size_t i = 0; i < length; i++)
                sum = (sum ^ bytes[i]) * 0x100000001b3;
        return sum;
}

bool wide_self_test_on(const struct backend *backend, enum wide_cipher cipher)
{
        uint8_t plain[SECTORS * SECTOR_SIZE];
        uint8_t data[sizeof(plain)];
        const struct tweak tweak = { plain + WIDE_KEY_SIZE, TWEAK_USUAL_LENGTH };
        struct wide_key key;
        bool right = true;

        for (size_t i = 0; i < sizeof(plain); i++)
                plain[i] = pattern(i);
        wide_set_key_on(&key, backend, cipher, plain);

        wide_encrypt(&key, &tweak, data, plain, LONE_SIZE, 1);
        right &= checksum(data, LONE_SIZE) == answers[cipher].lone;
        wide_decrypt(&key, &tweak, data, data, LONE_SIZE, 1);
        right &= memcmp(data, plain, LONE_SIZE) == 0;

        wide_encrypt(&key, &tweak, data, plain, SECTOR_SIZE, SECTORS);
        right &= checksum(data, sizeof(data)) == answers[cipher].batch;
        wide_decrypt(&key, &tweak, data, data, SECTOR_SIZE, SECTORS);
        right &= memcmp(data, plain, sizeof(data)) == 0;
        return right;
}

bool wide_self_test(enum wide_cipher cipher)
{
        return wide_self_test_on(backend_active(), cipher);
}
