#include "support.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "volume/recovery_key.h"

/* Of the master key 00 01 ... 1f, from Python's hashlib and base64. */
static const char known[] = "000G-40R4-0M30-E209-185G-R38E-1W81-24GK-2GAH-C5RR-34D1-P70X-3RFW-PBTH";

static const char alphabet[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

static enum recovery_key_result parse(uint8_t master[MASTER_KEY_SIZE], const char *text)
{
        size_t symbols;

        return recovery_key_parse(master, &symbols, (const uint8_t *)text, strlen(text));
}

static void a_known_key_is_spelled_as_the_format_says(void **state)
{
        uint8_t master[MASTER_KEY_SIZE];
        char text[RECOVERY_KEY_TEXT_SIZE];

        (void)state;
        for (size_t i = 0; i < sizeof(master); i++)
                master[i] = (uint8_t)i;
        recovery_key_format(text, master);
        assert_string_equal(text, known);
}

static void any_key_reads_back_in_small_letters(void **state)
{
        (void)state;
        for (int i = 0; i < 200; i++) {
                const uint8_t seed[randombytes_SEEDBYTES] = { (uint8_t)i };
                uint8_t master[MASTER_KEY_SIZE];
                uint8_t parsed[MASTER_KEY_SIZE];
                char text[RECOVERY_KEY_TEXT_SIZE];

                randombytes_buf_deterministic(master, sizeof(master), seed);
                recovery_key_format(text, master);
                for (char *c = text; *c; c++)
                        *c = (char)tolower(*c);
                assert_int_equal(parse(parsed, text), RECOVERY_KEY_VALID);
                assert_memory_equal(parsed, master, sizeof(master));
        }
}

static void every_single_wrong_symbol_is_caught(void **state)
{
        uint8_t master[MASTER_KEY_SIZE];
        char text[sizeof(known)];

        (void)state;
        for (size_t at = 0; known[at]; at++) {
                for (const char *symbol = alphabet; *symbol && known[at] != '-'; symbol++) {
                        memcpy(text, known, sizeof(text));
                        text[at] = *symbol;
                        assert_int_equal(parse(master, text), *symbol == known[at]
                                                                      ? RECOVERY_KEY_VALID
                                                                      : RECOVERY_KEY_BAD_CHECK);
                }
        }
}

static void no_other_byte_passes_for_a_symbol(void **state)
{
        uint8_t master[MASTER_KEY_SIZE];

        (void)state;
        for (int byte = 1; byte < 256; byte++) {
                const char text[] = { (char)byte, '\0' };
                bool allowed = strchr(alphabet, toupper(byte)) || strchr("OoIiLl- \t\r\n", byte);

                assert_int_equal(parse(master, text),
                                 allowed ? RECOVERY_KEY_TOO_SHORT : RECOVERY_KEY_BAD_CHARACTER);
        }
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(a_known_key_is_spelled_as_the_format_says),
                cmocka_unit_test(any_key_reads_back_in_small_letters),
                cmocka_unit_test(every_single_wrong_symbol_is_caught),
                cmocka_unit_test(no_other_byte_passes_for_a_symbol),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
