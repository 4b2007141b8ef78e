/* Running a scenario's migration on the model of the disk, and judging the volume afterwards. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "disk.h"
#include "scenarios.h"
#include "support.h"
#include "tree.h"
#include "tree/migrate/migrate.h"

extern struct test {
        const struct scenario *scenario;
        struct path scratch, folder;
        struct secret secret;
        const struct image *start;
        const struct image *unmigrated;
        const struct action *actions;
        bool cancels;
        char *expected[ALL_DETAILS];
        bool may_lose_times, may_lose_root_time;
        char context[128]; /* of the case at hand */
        char failure[512]; /* what the last run said */
} test;

void open_session(struct session *session, enum volume_use use);

/* The caller frees it. */
char *describe_volume(unsigned detail);

void expect_tree(unsigned detail, const char *when);

/* One run, from wherever the volume is, under the disk's fault. */
int migrate(void);

void expect_no_traces(void);
unsigned detail_at_the_end(void);
void expect_whole_content(unsigned more);
void expect_to_resume(void);

/* Returns the moments of one whole run, which the caller frees. */
struct moment *record_run(size_t *count);

void cut_power(const struct moment *moment, unsigned seed, unsigned detail);

/* Set XOOFS_TEST_ROUNDS for a longer search. */
unsigned rounds(void);

/* How many steps lie between two that are tried. */
unsigned stride(void);

/* The state is the scenario. */
int set_up(void **state);

int tear_down(void **state);
struct slot_request cheap_slot(void);

#endif
