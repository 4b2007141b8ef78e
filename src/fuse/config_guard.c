#include "fuse/config_guard.h"

#include "fuse/log.h"
#include "util/clock.h"

/* Less than it takes to replace a file. */
#define PAUSE_SECONDS 0.0005

/* How often a program that never pauses is held up for a look. A share's cache answers for
 * longer. */
#define BUSY_SECONDS 0.01
#define REMOTE_SECONDS 1.0

/* How soon a configuration that could not be read is tried again. */
#define RETRY_SECONDS 0.25

static bool is_same_version(const struct stat *a, const struct stat *b)
{
        return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mtime == b->st_mtime &&
               a->st_ctime == b->st_ctime && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool has_other_keys(struct fs *fs)
{
        struct config_guard *guard = &fs->guard;
        const struct volume *volume = fs->options->volume;
        struct stat st = volume_stat_config(volume);
        if (is_same_version(&st, &guard->seen) &&
            (!guard->retry_at || guard->looked_at < guard->retry_at))
                return false;
        bool has_read, is_outdated = volume_look_for_news(volume, &has_read);

        /* The migration's thread is about to take this one up. */
        if (is_outdated && fs->migration.expects_hand_over && volume_has_online_migration(volume))
                return false;
        guard->seen = st;
        guard->retry_at = has_read ? 0 : guard->looked_at + RETRY_SECONDS;
        return is_outdated;
}

void config_guard_note_idle(struct config_guard *guard, double seconds)
{
        if (seconds >= PAUSE_SECONDS)
                guard->has_paused = true;
}

/* A program that has waited for the configuration to be replaced has paused, or is not the one that
 * we last looked for. Write-backs come from no process. */
static bool is_due(struct config_guard *guard, bool is_remote, pid_t pid)
{
        double now = clock_seconds();
        bool is_busy = !guard->has_paused && (!pid || pid == guard->asker);
        if (now - guard->looked_at < (is_remote ? REMOTE_SECONDS
                                      : is_busy ? BUSY_SECONDS
                                                : PAUSE_SECONDS))
                return false;
        guard->looked_at = now;
        guard->asker = pid;
        guard->has_paused = false;
        return true;
}

int config_guard_check(fuse_req_t req)
{
        struct fs *fs = fs_of(req);
        struct config_guard *guard = &fs->guard;
        pthread_mutex_lock(&guard->lock);
        if (!guard->has_stopped && is_due(guard, fs->store->fs.remote, fuse_req_ctx(req)->pid)) {
                if ((guard->has_stopped = has_other_keys(fs)))
                        log_line("%s: the configuration now has other settings or keys, as after a "
                                 "migration elsewhere, so nothing more is written; let the sync "
                                 "finish, and mount it again",
                                 fs->options->source);
        }
        int err = guard->has_stopped ? -EROFS : 0;
        pthread_mutex_unlock(&guard->lock);
        return err;
}
