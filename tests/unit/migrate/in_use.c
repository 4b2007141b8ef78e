#include "in_use.h"

#include "harness.h"
#include "store/entry.h"
#include "store/inode_table.h"
#include "store/open_file.h"
#include "tree/migrate/online.h"

/* The trees that a program leaves after each of its actions, with no migration about. */
struct stages {
        unsigned count;
        char *meanwhile[MAX_ACTIONS], *in_the_end[MAX_ACTIONS];
};

static struct stages rehearse(const struct action *actions)
{
        struct stages stages = { 0 };
        image_write(test.unmigrated, test.folder.text);
        for (;; actions++) {
                stages.meanwhile[stages.count] = describe_volume(WITH_ATTRIBUTES);
                stages.in_the_end[stages.count++] = describe_volume(WITH_ATTRIBUTES | WITH_LINKS);
                if (actions->verb == END)
                        return stages;
                struct session session;
                open_session(&session, USE_ALONE);
                require(session_begin_writing(&session) == 0);
                free(tree_describe(&session.store, 0)); /* so that it knows its aliases */
                action_do(&session.store, actions);
                session_close(&session);
        }
}

static void expect_stage(char *const *trees, unsigned first, unsigned last, unsigned detail)
{
        require(trees[first] && trees[last]);
        char *found = describe_volume(detail);
        if (strcmp(found, trees[first]) != 0 && strcmp(found, trees[last]) != 0) {
                fprintf(stderr, "expected:\n%s\nor:\n%s\nfound:\n%s", trees[first], trees[last],
                        found);
                fail_msg("%s: the tree differs %s", test.context,
                         detail & WITH_LINKS ? "in the end" : "meanwhile");
        }
        free(found);
}

/* A time that the journal has saved must not come back over what a program has synced. */
static void expect_changed_times(unsigned done)
{
        struct session session;
        open_session(&session, USE_READ);
        if (!last_action_left_its_time(&session.store, test.actions, done))
                fail_msg("%s: a time from before the program's change is back", test.context);
        session_close(&session);
}

static void expect_stage_to_last(const struct stages *stages, unsigned first, unsigned last)
{
        expect_stage(stages->meanwhile, first, last, WITH_ATTRIBUTES);
        if (migrate())
                fail_msg("%s: it does not resume: %s", test.context, test.failure);
        expect_stage(stages->in_the_end, first, last, WITH_ATTRIBUTES | WITH_LINKS);
        expect_changed_times(first);
        if (first == last)
                expect_no_traces();
}

/* Crashes come at each moment of an action, and ever more thinly after the last. */
static void crash_around(const struct action *actions, const struct stages *stages, unsigned seed)
{
        char *end = test.context + strlen(test.context);
        for (size_t i = foreground.began[0], gap = 1; i < disk.moment_count; i += gap) {
                unsigned done = 0;
                while (done < foreground.done && i + 1 >= foreground.ended[done])
                        done++;
                bool is_within = done < foreground.done && i >= foreground.began[done];
                if (is_within && !action_is_atomic(&actions[done]))
                        continue;
                gap += done == foreground.done ? 1 + (seed + i) % (4 * gap) : 0;

                const struct moment *moment = &disk.moments[i];
                bool is_kill = (seed + i) % 3 == 0;
                snprintf(end, 48, ", %s at moment %zu", is_kill ? "killed" : "power cut", i);
                image_write_after_power_cut(is_kill ? moment->present : moment->durable,
                                            moment->present, seed + (unsigned)i, test.folder.text);
                expect_stage_to_last(stages, done, done + is_within);
        }
}

/* Returns false if the migration had no such opening. */
static bool work_at_opening(const struct action *actions, const struct stages *stages,
                            unsigned opening)
{
        image_write(test.start, test.folder.text);
        foreground.actions = actions;
        foreground.first_opening = opening;
        disk.recorded_folder = test.folder.text;
        int err = migrate();
        disk.recorded_folder = NULL;
        foreground.actions = NULL;
        if (err)
                fail_msg("%s: it fails: %s", test.context, test.failure);
        if (foreground.openings <= opening)
                return false;

        assert_int_equal(foreground.done, stages->count - 1);
        expect_no_traces();
        expect_stage_to_last(stages, foreground.done, foreground.done);
        crash_around(actions, stages, opening * 7919 + rounds());
        return true;
}

void what_a_program_syncs_at_any_step_survives_a_crash(void **state)
{
        (void)state;
        unsigned gap = stride() == 1 ? 1 : 29;
        for (unsigned program = 0; test.scenario->programs[program]->verb != END; program++) {
                const struct action *actions = test.actions = test.scenario->programs[program];
                struct stages stages = rehearse(actions);
                unsigned opening = program * 4 % gap;
                for (bool goes_on = true; goes_on; opening += gap) {
                        const void *mark = images_mark();
                        snprintf(test.context, sizeof(test.context), "program %u at opening %u",
                                 program, opening);
                        goes_on = work_at_opening(actions, &stages, opening);
                        images_free_since(mark);
                }
                assert_true(opening > 40);
                for (unsigned i = 0; i < stages.count; i++) {
                        free(stages.meanwhile[i]);
                        free(stages.in_the_end[i]);
                }
        }
}

static uint8_t nameless_content[20 * KIB];
static struct open_file nameless;

static void make_nameless(struct store *store)
{
        struct file *made;
        struct inode *inode;
        struct stat st;
        const struct recipe recipe = { .mode = S_IFREG | 0644, .file = &made };
        require(entry_make(store->root, NULL, &recipe, &inode, &st) == 0 &&
                open_file_begin(&nameless, inode, true, true) == 0);
        file_put(made);
        inode_unref(inode);
        memset(nameless_content, 'n', sizeof(nameless_content));
        require(WITH_CHANGE(inode, false,
                            change_write(file, nameless_content, sizeof(nameless_content), 0)) ==
                0);
}

static void name_nameless(struct store *store)
{
        struct inode *inode;
        struct stat st;
        assert_int_equal(entry_make(store->root, "named",
                                    &(struct recipe){ .original = nameless.inode }, &inode, &st),
                         0);
        inode_unref(inode);
}

/* Returns false if the migration had no such opening, so that the name came after its end. */
static bool name_at_opening(unsigned opening)
{
        struct reporter reporter = { 0 };
        struct migration_plan plan;
        struct migrator m;
        struct session session;
        struct online *job;
        image_write(test.unmigrated, test.folder.text);
        open_session(&session, USE_ALONE);
        require(session_begin_writing(&session) == 0);
        session.store.mounted = true;
        make_nameless(&session.store);

        migrator_init(&m, &session, &reporter, test.scenario->to, false);
        require(migrator_plan(&m, &plan) == 0 &&
                migrator_begin(&m, NULL, (struct migration_mode){ .online = true }) == 0 &&
                online_new(&job, &session, &reporter) == 0);
        foreground.actions =
                (const struct action[]){ { CALL, .call = name_nameless, .inode = nameless.inode },
                                         { END, .path = NULL } };
        foreground.first_opening = opening;
        disk_watch();
        foreground_begin(&session.store);
        assert_int_equal(online_run(job), 0);
        foreground_end();
        disk_rest();
        foreground.actions = NULL;
        online_free(job);

        /* No program has seen a number, so none is kept. */
        assert_int_equal(session.store.table->renumbered.chunks.count, 0);

        if (!foreground.done)
                name_nameless(&session.store);
        open_file_end(&nameless);
        migrator_free(&m);
        session_close(&session);
        return foreground.done;
}

void a_file_without_a_name_can_get_one_at_any_step_or_afterwards(void **state)
{
        (void)state;
        static uint8_t found[sizeof(nameless_content) + 1];
        bool goes_on = true;
        for (unsigned opening = 0; goes_on; opening += stride()) {
                snprintf(test.context, sizeof(test.context), "named at opening %u", opening);
                goes_on = name_at_opening(opening);
                expect_no_traces();

                struct session session;
                struct inode *inode;
                struct stat st;
                open_session(&session, USE_READ);
                assert_int_equal(dir_lookup(session.store.root, "named", &inode, &st), 0);
                assert_int_equal(WITH_FILE(inode, false, file_read(file, found, sizeof(found), 0)),
                                 sizeof(nameless_content));
                assert_memory_equal(found, nameless_content, sizeof(nameless_content));
                session_close(&session);
        }
}
