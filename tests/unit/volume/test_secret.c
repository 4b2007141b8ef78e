#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int pipe_holding(const char *text)
{
        int ends[2];

        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
        close(ends[1]);
        return ends[0];
}

static void assert_next_password(int fd, const char *expected)
{
        struct secret secret = { 0 };

        assert_int_equal(secret_read_line(&secret, fd), 0);
        assert_int_equal(secret_make_password(&secret), 0);
        assert_int_equal(secret.length, strlen(expected));
        assert_memory_equal(secret.bytes, expected, secret.length);
        secret_clear(&secret);
}

static void assert_password(const char *text, const char *expected)
{
        int fd = pipe_holding(text);

        assert_next_password(fd, expected);
        close(fd);
}

static void only_a_line_ending_and_a_leading_mark_are_dropped(void **state)
{
        (void)state;
        assert_password(" a b \n", " a b ");
        assert_password("a\r\n", "a");
        assert_password("a\r\r\n", "a\r");
        assert_password("a\r", "a\r");
        assert_password("\ufeffa\ufeff", "a\ufeff");
        assert_password("\xef\xbb", "\xef\xbb");
        assert_password("", "");
}

static void a_password_is_composed_but_not_folded(void **state)
{
        (void)state;
        assert_password("e\u0301", "\u00e9");
        assert_password("\u212b", "\u00c5");                         /* the angstrom sign */
        assert_password("\u1112\u1161\u11ab", "\ud55c");             /* Hangul */
        assert_password("q\u0307\u0323", "q\u0323\u0307");           /* marks are put in order */
        assert_password("\u0958", "\u0915\u093c");                   /* NFC can be longer */
        assert_password("\ufb01\u00b2\u00a0", "\ufb01\u00b2\u00a0"); /* NFKC would change these */
}

static void text_that_is_not_utf8_stays_as_it_is(void **state)
{
        (void)state;
        assert_password("e\u0301\xff\n", "e\u0301\xff");
}

static void a_line_leaves_the_rest_in_the_pipe(void **state)
{
        (void)state;
        int fd = pipe_holding("old\nnew\n");

        assert_next_password(fd, "old");
        assert_next_password(fd, "new");
        close(fd);
}

static void a_long_password_is_read_whole(void **state)
{
        static char text[5001];

        (void)state;
        for (size_t i = 0; i < sizeof(text) - 1; i++)
                text[i] = (char)('a' + i % 23);
        assert_password(text, text);
}

static void an_endless_key_file_is_refused(void **state)
{
        struct secret secret = { 0 };
        int fd = open("/dev/zero", O_RDONLY);

        (void)state;
        assert_int_equal(secret_read_all(&secret, fd), -EFBIG);
        secret_clear(&secret);
        close(fd);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(only_a_line_ending_and_a_leading_mark_are_dropped),
                cmocka_unit_test(a_password_is_composed_but_not_folded),
                cmocka_unit_test(text_that_is_not_utf8_stays_as_it_is),
                cmocka_unit_test(a_line_leaves_the_rest_in_the_pipe),
                cmocka_unit_test(a_long_password_is_read_whole),
                cmocka_unit_test(an_endless_key_file_is_refused),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
