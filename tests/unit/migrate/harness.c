#include "harness.h"

#include "format/name.h"
#include "session/create.h"
#include "store/longname.h"
#include "tree/migrate/online.h"

#include <fcntl.h>
#include <ftw.h>

#define NOBODY 65534

struct test test;

struct slot_request cheap_slot(void)
{
        return (struct slot_request){ "default", &test.secret, { 8, 1, 1 } };
}

void open_session(struct session *session, enum volume_use use)
{
        if (session_open(session, test.folder.text, use) ||
            session_unlock(session, &test.secret, true))
                fail_msg("%s: the volume does not open: %s", test.context,
                         session->volume.error.text);
}

char *describe_volume(unsigned detail)
{
        struct session session;
        open_session(&session, USE_READ);
        char *text = tree_describe(&session.store, detail);
        session_close(&session);
        return text;
}

void expect_tree(unsigned detail, const char *when)
{
        char *found = describe_volume(detail);
        if (strcmp(found, test.expected[detail]) != 0) {
                fprintf(stderr, "expected:\n%s\nfound:\n%s", test.expected[detail], found);
                fail_msg("%s: the tree differs %s", test.context, when);
        }
        free(found);
}

static void keep_failure(struct reporter *reporter, enum finding finding, const char *path,
                         const char *text)
{
        (void)reporter;
        if (finding != FINDING_NOTE)
                snprintf(test.failure, sizeof(test.failure), "%s: %s", path ? path : "", text);
}

static int run(struct migrator *m)
{
        if (!foreground.actions)
                return migrator_run(m);

        struct online *job;
        m->session->store.mounted = true;
        int err = online_new(&job, m->session, m->rekey.reporter);
        foreground_begin(&m->session->store);
        if (!err)
                err = online_run(job);
        foreground_end();
        online_free(job);
        return err;
}

int migrate(void)
{
        const struct scenario *scenario = test.scenario;
        struct reporter reporter = { .on_finding = keep_failure };
        struct slot_request slot = cheap_slot();
        struct migration_plan plan;
        struct migrator m;
        struct session session;
        open_session(&session, USE_ALONE);
        test.failure[0] = '\0';

        disk.stop = &reporter.stop;
        disk_watch();
        session.store.fs = fs_traits_of(session.volume.root);
        const struct config *config = &session.volume.config;
        migrator_init(&m, &session, &reporter,
                      config->migrating ? &config->migration.target : scenario->to,
                      scenario->new_key && !test.cancels);
        int err = 0;
        if (!config->migrating && (test.cancels || settings_equal(&config->settings, scenario->to)))
                err = session_begin_writing(&session);
        else if ((config->migrating || !(err = migrator_plan(&m, &plan))) &&
                 !(err = migrator_begin(&m, scenario->new_key ? &slot : NULL,
                                        (struct migration_mode){ .online = scenario->online })) &&
                 (!test.cancels || config->migration.mode.cancel ||
                  !(err = volume_ask_cancel(&session.volume))))
                err = run(&m);
        migrator_free(&m);
        disk_rest();
        session_close(&session);
        return err;
}

static unsigned leftovers, side_files, long_names;

/* A side file that a crash has torn names nothing, and a cancel has no cause to write it again. */
static bool is_torn(const char *path)
{
        char text[STORED_NAME_MAX + 1];
        struct path dir = join(path, NULL);
        char *slash = strrchr(dir.text, '/');
        *slash = '\0';
        int fd = open(dir.text, O_PATH), err = longname_read_file(fd, slash + 1, text);
        close(fd);
        return err == ERR_DAMAGED;
}

static int count_own_file(const char *path, const struct stat *st, int type, struct FTW *walk)
{
        (void)st;
        (void)type;
        const char *name = path + walk->base;
        side_files += name_shape(name) == SHAPE_LONGNAME && !(test.cancels && is_torn(path));
        long_names += name_shape(name) == SHAPE_LONG;
        if (name_shape(name) == SHAPE_RESERVED && strcmp(name, DIR_ID_FILE) != 0 &&
            !strstr(name, ".probe") && strncmp(name, CONFIG_NAME, strlen(CONFIG_NAME)) != 0) {
                fprintf(stderr, "left over: %s\n", path);
                leftovers++;
        }
        return 0;
}

void expect_no_traces(void)
{
        struct session session;
        open_session(&session, USE_READ);
        assert_false(session.volume.config.migrating);
        assert_true(settings_equal(&session.volume.config.settings,
                                   test.cancels ? test.scenario->from : test.scenario->to));
        if (!test.scenario->has_conflict &&
            session.volume.config.previous_count != test.scenario->has_damage)
                fail_msg("%s: the old keys are wrongly kept or dropped: %s", test.context,
                         test.failure);
        session_close(&session);

        leftovers = side_files = long_names = 0;
        require(nftw(test.folder.text, count_own_file, 16, FTW_PHYS) == 0);
        if (leftovers || side_files != long_names)
                fail_msg("%s: files are left over; %u long names have %u side files", test.context,
                         long_names, side_files);
}

/* The root's time is at risk only before a migration is recorded and after it has ended, while the
 * file that keeps it comes or goes. An online run does not try again if it cannot put a time back.
 */
unsigned detail_at_the_end(void)
{
        bool kept = access(join(test.folder.text, "xoofs.root").text, F_OK) == 0 ||
                    access(join(test.folder.text, STAGING_DIR).text, F_OK) == 0;
        if (test.scenario->online && test.may_lose_root_time)
                kept = false;
        return (kept ? EVERYTHING : EVERYTHING & ~WITH_ROOT_TIME) |
               (test.may_lose_times ? BUT_DISTURBED_TIMES : 0);
}

/* Readers do not see the times that an online run has saved. */
void expect_whole_content(unsigned more)
{
        unsigned detail = test.scenario->attribute_room ? CONTENT_ONLY : WITH_ATTRIBUTES;
        expect_tree(detail | more | (test.scenario->online ? BUT_DISTURBED_TIMES : 0), "meanwhile");
}

void expect_to_resume(void)
{
        unsigned detail = detail_at_the_end();
        disk.fault = DISK_SOUND;
        if (migrate())
                fail_msg("%s: it does not resume: %s", test.context, test.failure);
        expect_tree(detail, "in the end");
        expect_no_traces();
}

struct moment *record_run(size_t *count)
{
        disk.recorded_folder = test.folder.text;
        expect_to_resume();
        disk.recorded_folder = NULL;
        *count = disk.moment_count;
        return memcpy(malloc(sizeof(disk.moments)), disk.moments, sizeof(disk.moments));
}

void cut_power(const struct moment *moment, unsigned seed, unsigned detail)
{
        image_write_after_power_cut(moment->durable, moment->present, seed, test.folder.text);
        disk.keeps_inode_numbers = true;
        expect_whole_content(detail);
        disk.keeps_inode_numbers = false;
}

unsigned rounds(void)
{
        const char *text = getenv("XOOFS_TEST_ROUNDS");
        return text ? (unsigned)strtoul(text, NULL, 10) : 1;
}

/* A sanitizer looks for other faults than a missed step, and makes each case much slower. */
unsigned stride(void)
{
#ifdef SANITIZED
        return 7;
#else
        if (rounds() == 1 && (test.scenario->online || test.scenario->cancels) &&
            !test.scenario->is_tiny)
                return 7;
        return test.scenario->is_variant && rounds() == 1 ? 3 : 1;
#endif
}

/* A cancel starts from a migration that was stopped after some of its work. */
static void start_halfway(void)
{
        expect_to_resume();
        image_write(test.unmigrated, test.folder.text);
        disk.fault = USER_STOPS;
        disk.fault_step = disk.steps / 2;
        assert_int_equal(migrate(), ERR_STOPPED);
        disk.fault = DISK_SOUND;
        test.start = image_capture(test.folder.text, NULL);
}

static void build_volume(const struct scenario *scenario)
{
        struct slot_request slot = cheap_slot();
        struct session session;
        require(mkdir(test.folder.text, 0755) == 0);
        require(session_open_folder(&session, test.folder.text, USE_ALONE) == 0);
        require(session_create(&session, scenario->from, &slot) == 0 &&
                session_begin_writing(&session) == 0);

        tree_begin(&session.store, disk.user);
        scenario->build();
        tree_end();
        session_close(&session);
}

int set_up(void **state)
{
        const struct scenario *scenario = test.scenario = *state;
        disk.user = scenario->unprivileged && geteuid() == 0 ? NOBODY : 0;
        disk.free_space = scenario->free_space;
        disk.free_inodes = scenario->free_inodes;
        disk.attribute_room = scenario->attribute_room;
        disk.ignores_syncfs = scenario->ignores_syncfs;
        disk.cannot_punch = scenario->cannot_punch;
        disk.fault = DISK_SOUND;
        disk.recorded_folder = NULL;
        snprintf(test.context, sizeof(test.context), "undisturbed");

        remove_tree(test.folder.text);
        build_volume(scenario);
        test.start = test.unmigrated = image_capture(test.folder.text, NULL);
        for (unsigned detail = 0; detail < ALL_DETAILS; detail++)
                test.expected[detail] = describe_volume(detail);
        test.cancels = test.may_lose_times = test.may_lose_root_time = false;
        if (scenario->cancels)
                start_halfway();
        test.cancels = scenario->cancels;
        return 0;
}

int tear_down(void **state)
{
        (void)state;
        for (unsigned detail = 0; detail < ALL_DETAILS; detail++)
                free(test.expected[detail]);
        images_free_since(NULL);
        return 0;
}
