/* A mount's life: setting up, waiting for the end, and leaving nothing unwritten. */
#include "fuse/mount.h"

#include "fuse/caller.h"
#include "fuse/control.h"
#include "fuse/log.h"
#include "fuse/ops.h"
#include "fuse/protocol.h"
#include "fuse/workers.h"
#include "fuse/writeback.h"
#include "store/root.h"
#include "util/sys.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define DESCRIPTORS_MAX 65536
#define DESCRIPTORS_AT_START 1024

#define IDLE_RETRY_MS 10000 /* at most, after finding the mount busy */
#define DRAIN_QUIET_MS 20
#define DRAIN_TRIES 500

static size_t claim_descriptors(int any)
{
        struct rlimit limit = { .rlim_cur = DESCRIPTORS_AT_START,
                                .rlim_max = DESCRIPTORS_AT_START };
        getrlimit(RLIMIT_NOFILE, &limit);
        struct rlimit raised = { MAX(limit.rlim_cur, MIN(limit.rlim_max, DESCRIPTORS_MAX)),
                                 limit.rlim_max };
        if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
                limit = raised;

        /* Once there are threads, each growth of the descriptor table stalls for milliseconds. */
        int high = fcntl(any, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, DESCRIPTORS_AT_START) - 1);
        if (high >= 0)
                close(high);
        return (size_t)MIN(limit.rlim_cur, DESCRIPTORS_MAX);
}

static bool add_option(char **list, bool wanted, const char *option)
{
        return !wanted || fuse_opt_add_opt(list, option) == 0;
}

static char *kernel_options(const struct fs *fs)
{
        const struct mount_options *options = fs->options;
        char *list = NULL, *source, max_read[32];
        (void)snprintf(max_read, sizeof(max_read), "max_read=%u", protocol_max_read());
        if (asprintf(&source, "fsname=%s", options->fsname) < 0)
                return NULL;

        bool complete = fuse_opt_add_opt_escaped(&list, source) == 0 &&
                        add_option(&list, *options->generic, options->generic) &&
                        add_option(&list, true, "subtype=xoofs,default_permissions") &&
                        add_option(&list, true, max_read) &&
                        add_option(&list, true, options->suid ? "suid" : "nosuid") &&
                        add_option(&list, true, options->dev ? "dev" : "nodev") &&
                        add_option(&list, options->allow_other, "allow_other") &&
                        add_option(&list, options->allow_root, "allow_root") &&
                        add_option(&list, options->no_atime, "noatime") &&
                        add_option(&list, !fs->store->writable, "ro");
        free(source);
        if (complete)
                return list;
        free(list);
        return NULL;
}

static struct fuse_session *new_session(struct fs *fs)
{
        struct fuse_lowlevel_ops ops = { .init = protocol_negotiate };
        add_lookup_ops(&ops);
        add_entry_ops(&ops);
        add_attribute_ops(&ops);
        add_xattr_ops(&ops);
        add_open_ops(&ops);
        add_content_ops(&ops);

        char *list = kernel_options(fs);
        if (!list)
                return NULL;
        char *words[] = { "xoofs", "-o", list, NULL };
        struct fuse_args arguments = FUSE_ARGS_INIT(3, words);
        struct fuse_session *session = fuse_session_new(
                &arguments, fs->options->view ? &reverse_ops : &ops, sizeof(ops), fs);
        fuse_opt_free_args(&arguments);
        free(list);
        return session;
}

/* Unmounts if the mount has been idle long enough. Returns the milliseconds until the next look. */
static int mind_idle_time(struct fs *fs, struct workers *workers)
{
        int64_t limit = (int64_t)fs->options->idle_seconds * 1000;
        if (limit == 0)
                return -1;

        int64_t left = limit - workers_unused_for(workers);
        if (left > 0)
                return (int)MIN(left, INT_MAX);
        if (count_open_files(fs) == 0 && mountpoint_unmount(&fs->point))
                log_line("%s: unmounted after %u idle seconds", fs->point.path,
                         fs->options->idle_seconds);
        return (int)MIN(limit, IDLE_RETRY_MS);
}

/* A program that keeps writing cannot hold us up for long, and gets an error afterwards. */
static void detach_and_flush(struct fs *fs, struct workers *workers)
{
        fs->has_cut_off = true;
        mountpoint_detach(&fs->point);
        workers_cut_off(workers);
        writeback_finish(fs);
        writeback_drop_caches(fs);

        /* An older kernel may have done no more than queue the writes. */
        for (int i = 0; i < DRAIN_TRIES; i++) {
                poll(NULL, 0, DRAIN_QUIET_MS);
                if (workers_unwritten_for(workers) >= DRAIN_QUIET_MS)
                        break;
        }
}

/* Returns when the mount is gone or a signal has come. */
static void wait_for_end(struct fs *fs, struct workers *workers, int signals)
{
        mountpoint_raise_limits(&fs->point);
        fs->options->ready();

        struct pollfd waits[] = { { .fd = workers_end_fd(workers), .events = POLLIN },
                                  { .fd = signals, .events = POLLIN } };
        while (control_poll(waits, 2, mind_idle_time(fs, workers)) <= 0)
                ;
        control_stop_listening();
        lock_mark_ending(fs->options->volume->locks);
        if (!waits[0].revents)
                detach_and_flush(fs, workers);
}

/* libfuse unmounts whatever is at the path unless the connection has ended. If our mount lives on
 * elsewhere or detached, that would be someone else's. */
static void release_mountpoint(struct fs *fs)
{
        struct pollfd connection = { .fd = fs->point.connection };
        if (poll(&connection, 1, 0) == 1 || mountpoint_is_in_place(&fs->point))
                fuse_session_unmount(fs->session);
}

static void report_status(void *context, struct daemon_report *report)
{
        struct fs *fs = context;
        const struct mount_options *options = fs->options;

        (void)snprintf(report->volume, sizeof(report->volume), "%s", options->source);
        (void)snprintf(report->point, sizeof(report->point), "%s", options->mountpoint);
        (void)snprintf(report->options, sizeof(report->options), "%s", options->shown);
        report->open_files = count_open_files(fs);
        report->conflicts = fs->store->conflicts;
        report->errors = log_error_count();
        report->migrating = fs->migration.is_migrating;
}

static void report_migration(void *context, bool wakes, struct migration_report *report)
{
        if (wakes)
                migration_thread_wake(context);
        migration_thread_report(context, report);
}

static int serve_mounted(struct fs *fs, int signals)
{
        struct workers *workers;
        if (fs->options->allow_other)
                caller_respect_quotas();
        lock_mark_daemon(fs->options->volume->locks, fs->point.device, fs->store->writable);
        int err = control_listen(fs->point.device, report_status, report_migration, fs);
        if (err)
                log_line("%s: no control socket: %s", fs->options->mountpoint, strerror(-err));
        err = protocol_attach(fs->session);
        if (!err)
                err = workers_start(fs, &workers);
        if (!err) {
                if (fs->migration.is_migrating)
                        migration_thread_wake(fs);
                wait_for_end(fs, workers, signals);
                err = workers_stop(workers);
        }
        if (err)
                log_line("%s: cannot serve the mount: %s", fs->options->mountpoint, strerror(-err));
        return err;
}

static int mount_and_serve(struct fs *fs, int signals)
{
        fs->session = new_session(fs);
        if (!fs->session) {
                log_line("%s: libfuse refused the mount options", fs->options->mountpoint);
                return -EINVAL;
        }

        int err = -EIO;
        if (fuse_session_mount(fs->session, fs->options->mountpoint) == 0) {
                fs->point =
                        mountpoint_identify(fs->options->mountpoint, fuse_session_fd(fs->session));
                err = serve_mounted(fs, signals);
                release_mountpoint(fs);
        } else {
                log_line("%s: the system refused the mount", fs->options->mountpoint);
        }
        fuse_session_destroy(fs->session);
        return err;
}

/* Blocks the signals that end the mount, also for later threads, and returns their signalfd. */
static int catch_signals(void)
{
        /* A write past the file size limit is to fail, not to end the daemon. */
        (void)signal(SIGXFSZ, SIG_IGN);
        (void)signal(SIGPIPE, SIG_IGN);

        sigset_t endings;
        sigemptyset(&endings);
        sigaddset(&endings, SIGTERM);
        sigaddset(&endings, SIGINT);
        sigaddset(&endings, SIGHUP);
        pthread_sigmask(SIG_BLOCK, &endings, NULL);
        return or_errno(signalfd(-1, &endings, SFD_CLOEXEC));
}

/* As after unmounting a disk, what was written is then safe from a power cut. */
static int sync_backing_store(const struct fs *fs)
{
        if (!fs->store->writable)
                return 0;
        int nested = store_sync_nested(fs->store), err = store_sync(fs->store);
        err = err ? err : nested;
        if (err)
                log_line("%s: cannot sync: %s", fs->options->source, strerror(-err));
        return err;
}

int mount_serve(struct store *store, const struct mount_options *options)
{
        struct fs fs = { .store = store,
                         .options = options,
                         .guard.lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER };
        TAILQ_INIT(&fs.files);
        sem_init(&fs.waiting_workers, 0, WAITING_WORKERS_MAX);
        log_start(options);
        umask(0); /* each request brings its own */
#ifdef M_MMAP_THRESHOLD
        /* glibc would raise this after the first large listing, and then keep the memory of
         * others. */
        mallopt(M_MMAP_THRESHOLD, (int)REQUEST_MAX);

        /* What one thread frees must serve the others: a migration replaces every name that the
         * workers have cached. */
        mallopt(M_ARENA_MAX, 1);
#endif

        int signals = catch_signals();
        int err = signals < 0 ? signals : 0;
        if (err) {
                log_line("%s: %s", options->source, strerror(-err));
        } else {
                store_mount(store, claim_descriptors(signals));
                store->updates_atime = store->writable && !options->no_atime;
                log_findings(store);
                if (!(err = migration_thread_begin(&fs)))
                        err = mount_and_serve(&fs, signals);
                migration_thread_stop(&fs);

                /* After a plain unmount, these files have been closed and their writers told. */
                int lost = end_open_files(&fs);
                if (!err && fs.has_cut_off)
                        err = lost;
                migration_thread_free(&fs);
        }
        if (signals >= 0)
                close(signals);
        int unsynced = sync_backing_store(&fs);
        err = err ? err : unsynced;
        control_report_end(err);
        return err;
}
