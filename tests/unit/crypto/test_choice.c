/* The choice of back end. It is made once in a process, so each case runs in a child. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define THREADS 8

struct choice {
        char name[32];
        bool aes_instructions;
        bool refused;
        bool is_last;
        bool threads_agree;
};

static void *ask(void *unused)
{
        (void)unused;
        return (void *)backend_active();
}

static struct choice observe(void)
{
        struct choice choice = { .threads_agree = true };
        pthread_t threads[THREADS];
        void *answer;

        for (size_t i = 0; i < THREADS; i++)
                if (pthread_create(&threads[i], NULL, ask, NULL) != 0)
                        _exit(EXIT_FAILURE);
        for (size_t i = 0; i < THREADS; i++) {
                pthread_join(threads[i], &answer);
                choice.threads_agree &= answer == backend_active();
        }
        strncpy(choice.name, backend_active()->name, sizeof(choice.name) - 1);
        choice.aes_instructions = backend_active()->aes_instructions;
        choice.refused = backend_error() != NULL;
        choice.is_last = next_backend(backend_active()) == NULL;
        return choice;
}

static struct choice choose(const char *backend, const char *no_aes)
{
        struct choice choice;
        int ends[2];

        assert_int_equal(pipe(ends), 0);

        pid_t child = fork();

        if (child == 0) {
                setenv("XOOFS_BACKEND", backend, 1);
                setenv("XOOFS_NO_AES", no_aes, 1);
                choice = observe();
                _exit(write(ends[1], &choice, sizeof(choice)) != sizeof(choice));
        }
        close(ends[1]);
        assert_int_equal(read(ends[0], &choice, sizeof(choice)), sizeof(choice));
        close(ends[0]);
        assert_int_equal(waitpid(child, NULL, 0), child);
        return choice;
}

static void all_threads_get_the_best_back_end_by_default(void **state)
{
        struct choice choice = choose("", "");

        (void)state;
        assert_true(choice.is_last);
        assert_true(choice.threads_agree);
        assert_false(choice.refused);
}

static void no_aes_keeps_the_back_end_but_not_the_instructions(void **state)
{
        struct choice usual = choose("", "0");
        struct choice without = choose("", "1");

        (void)state;
        assert_true(usual.is_last);
        assert_string_equal(without.name, usual.name);
        assert_false(without.aes_instructions);
}

static void each_back_end_can_be_asked_for_if_the_cpu_runs_it(void **state)
{
        (void)state;
        assert_string_equal(choose("portable", "").name, "portable");
        for (const struct backend_tier *tier = backend_tiers; tier->name; tier++) {
                struct choice choice = choose(tier->name, "");

                assert_int_equal(choice.refused, !tier->supported());
                assert_string_equal(choice.name, tier->supported() ? tier->name : "portable");
        }
        assert_true(choose("mmx", "").refused);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(all_threads_get_the_best_back_end_by_default),
                cmocka_unit_test(no_aes_keeps_the_back_end_but_not_the_instructions),
                cmocka_unit_test(each_back_end_can_be_asked_for_if_the_cpu_runs_it),
        };

        return cmocka_run_group_tests(tests, NULL, NULL);
}
