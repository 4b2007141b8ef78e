/* Every fault, at every step of a few small migrations. After each, the volume must show its whole
 * content, and a second run must end with the very same tree. */
#include "harness.h"
#include "in_use.h"
#include "support.h"

#include <malloc.h>
#include <sodium.h>

/* The folder is written anew each time, so this also shows that a copy of it will do. */
static void being_killed_at_any_step_loses_nothing(void **state)
{
        (void)state;
        size_t count;
        struct moment *moments = record_run(&count);
        assert_true(count > 40);
        for (size_t i = 0; i < count; i += stride()) {
                if (i > 0 && moments[i].present == moments[i - 1].present)
                        continue;
                snprintf(test.context, sizeof(test.context), "killed at moment %zu", i);
                image_write(moments[i].present, test.folder.text);
                expect_whole_content(0);
                expect_to_resume();
        }
        free(moments);
}

static void a_power_cut_at_any_step_loses_nothing(void **state)
{
        (void)state;
        size_t count;
        struct moment *moments = record_run(&count);
        for (size_t i = 0; i < count; i += stride()) {
                bool is_new_base = i == 0 || moments[i].durable != moments[i - 1].durable;
                for (unsigned round = !is_new_base; round <= rounds(); round++) {
                        snprintf(test.context, sizeof(test.context),
                                 "power cut at moment %zu, round %u", i, round);
                        cut_power(&moments[i], round * (unsigned)(i + 1) * 7919, WITH_INODES);
                        expect_to_resume();
                }
        }
        free(moments);
}

static void a_second_power_cut_while_resuming_loses_nothing(void **state)
{
        (void)state;
        size_t count, later_count;
        struct moment *moments = record_run(&count);
        for (unsigned round = 1; round <= 3 * rounds(); round++) {
                size_t first = round * 7919 % count;
                snprintf(test.context, sizeof(test.context), "power cut at moment %zu", first);
                cut_power(&moments[first], round, WITH_INODES);
                bool keeps_root_time = detail_at_the_end() & WITH_ROOT_TIME;
                struct moment *later = record_run(&later_count);

                for (size_t i = round % 8; keeps_root_time && i < later_count; i += 8 * stride()) {
                        snprintf(test.context, sizeof(test.context),
                                 "power cuts at moments %zu and %zu, round %u", first, i, round);
                        cut_power(&later[i], round + (unsigned)i, 0);
                        expect_to_resume();
                }
                free(later);
        }
        free(moments);
}

static void strike_at_every_step(enum disk_fault fault, const char *what)
{
        expect_to_resume();
        test.may_lose_times = test.scenario->online && fault == DISK_FAILS;
        test.may_lose_root_time = fault == DISK_FAILS || fault == DISK_FILLS;
        bool is_thorough = test.scenario->online && !test.cancels &&
                           (fault == DISK_FAILS || fault == DISK_CORRUPTS);

        /* These faults matter at a few single steps of a switch, which a sample would miss. */
        unsigned gap = is_thorough ? 1 : stride();
        for (unsigned step = 0, steps = disk.steps; step < steps; step += gap) {
                snprintf(test.context, sizeof(test.context), "%s at step %u", what, step);
                image_write(test.start, test.folder.text);
                disk.fault = fault;
                disk.fault_step = step;
                int err = migrate();
                if (!disk.struck)
                        continue;

                if (fault == USER_STOPS) {
                        assert_true(err == 0 || err == ERR_STOPPED);
                        expect_tree(EVERYTHING & ~WITH_LINKS, "meanwhile");
                } else {
                        expect_whole_content(WITH_INODES);
                }
                expect_to_resume();
        }
}

static void a_disk_that_fills_at_any_step_loses_nothing(void **state)
{
        (void)state;
        strike_at_every_step(DISK_FILLS, "the disk is full");
}

static void an_error_at_any_step_loses_nothing(void **state)
{
        (void)state;
        strike_at_every_step(DISK_FAILS, "an I/O error");
}

static void a_write_that_goes_wrong_unnoticed_loses_nothing(void **state)
{
        (void)state;
        strike_at_every_step(DISK_CORRUPTS, "a flipped bit");
}

static void a_stop_at_any_step_leaves_even_modes_and_times_right(void **state)
{
        (void)state;
        strike_at_every_step(USER_STOPS, "stopped");
}

static struct moment *record_migration(size_t *count)
{
        image_write(test.unmigrated, test.folder.text);
        test.cancels = false;
        struct moment *moments = record_run(count);
        test.cancels = test.scenario->cancels;
        return moments;
}

static bool is_migrating(void)
{
        struct session session;
        open_session(&session, USE_READ);
        bool migrating = session.volume.config.migrating;
        session_close(&session);
        return migrating;
}

static void a_cancel_after_a_power_cut_at_any_step_brings_all_back(void **state)
{
        (void)state;
        size_t count, cancels = 0;
        struct moment *moments = record_migration(&count);
        size_t gap = test.scenario->free_space ? stride() : 1;
        for (size_t turn = 0; turn < count * rounds(); turn += gap) {
                snprintf(test.context, sizeof(test.context), "cancelled in turn %zu", turn);
                cut_power(&moments[turn % count], (unsigned)turn * 7919, 0);
                if (is_migrating()) {
                        expect_to_resume();
                        cancels++;
                }
        }
        assert_true(cancels > 3);
        free(moments);
}

static void needs_root_to_look_into_closed_entries(void **state)
{
        (void)state;
        skip();
}

static int run_scenario(const char *name, const struct scenario *scenario)
{
#define CASE(function)                                                                             \
        cmocka_unit_test_prestate_setup_teardown(function, set_up, tear_down, (void *)scenario)
        const struct CMUnitTest tests[] = {
                CASE(being_killed_at_any_step_loses_nothing),
                CASE(a_power_cut_at_any_step_loses_nothing),
                CASE(a_second_power_cut_while_resuming_loses_nothing),
                CASE(a_disk_that_fills_at_any_step_loses_nothing),
                CASE(an_error_at_any_step_loses_nothing),
                CASE(a_write_that_goes_wrong_unnoticed_loses_nothing),
                CASE(a_stop_at_any_step_leaves_even_modes_and_times_right),
        };
        const struct CMUnitTest of_cancel[] = {
                CASE(a_cancel_after_a_power_cut_at_any_step_brings_all_back),
        };
        const struct CMUnitTest in_use[] = {
                CASE(what_a_program_syncs_at_any_step_survives_a_crash),
        };
        const struct CMUnitTest nameless[] = {
                CASE(a_file_without_a_name_can_get_one_at_any_step_or_afterwards),
        };
        const struct CMUnitTest skipped[] = { cmocka_unit_test(
                needs_root_to_look_into_closed_entries) };

        if (scenario->needs_root && geteuid() != 0)
                return cmocka_run_group_tests_name(name, skipped, NULL, NULL);
        return cmocka_run_group_tests_name(name, tests, NULL, NULL) +
               (scenario->cancels ? cmocka_run_group_tests_name(name, of_cancel, NULL, NULL) : 0) +
               (scenario->programs ? cmocka_run_group_tests_name(name, in_use, NULL, NULL) : 0) +
               (scenario->programs && !scenario->cancels
                        ? cmocka_run_group_tests_name(name, nameless, NULL, NULL)
                        : 0);
}

/* Usage: test_faults [SCENARIO [PATTERN-OF-CASES]] */
int main(int argc, char **argv)
{
        /* Each run asks for large zeroed buffers and touches little of them. */
        mallopt(M_MMAP_THRESHOLD, 1024 * KIB);
        test.scratch = join("/dev/shm", "xoofs-test.XXXXXX");
        require(sodium_init() >= 0 && mkdtemp(test.scratch.text));
        require(chmod(test.scratch.text, 0755) == 0);
        test.folder = join(test.scratch.text, "volume");
        test.secret = (struct secret){ .bytes = (uint8_t[]){ 'x' }, .length = 1 };

        if (argc > 2)
                cmocka_set_test_filter(argv[2]);
        int failed = 0;
        for (size_t i = 0; scenarios[i].name; i++)
                if (argc < 2 || strcmp(argv[1], scenarios[i].name) == 0)
                        failed += run_scenario(scenarios[i].name, scenarios[i].scenario);
        remove_tree(test.scratch.text);
        return failed != 0;
}
