#include "store/file_lock.h"

#include "store/scratch.h"
#include "util/clock.h"
#include "util/sys.h"
#include "volume/lock.h"

#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

/* How long a hole near the end of a file may be a write that is under way, and how near. */
#define GAP_SECONDS 0.25
#define GAP_REACH ((off_t)32 << 20)
#define GAP_PAUSE_MICROSECONDS 1000

void file_init(struct file *file, const struct store *store, const struct keyset *keys, int fd)
{
        *file = (struct file){ .store = store,
                               .keys = keys,
                               .fd = fd,
                               .sectors = RANGE_LOCK_INITIALIZER,
                               .resize = PTHREAD_MUTEX_INITIALIZER,
                               .syncing = PTHREAD_RWLOCK_INITIALIZER,
                               .lock = PTHREAD_MUTEX_INITIALIZER };
}

struct file_state file_state_latest(struct file *file)
{
        pthread_mutex_lock(&file->lock);
        struct file_state state = file->state;
        pthread_mutex_unlock(&file->lock);
        return state;
}

void file_state_publish(const struct file_lock *lock)
{
        pthread_mutex_lock(&lock->file->lock);
        lock->file->state = lock->state;
        pthread_mutex_unlock(&lock->file->lock);
}

void file_state_invalidate(struct file_lock *lock)
{
        lock->state.loaded = false;
        lock->state.clean_tail = false;
        file_state_publish(lock);
}

int header_read(int fd, const struct keyset *keys, uint8_t nonce[NONCE_SIZE])
{
        uint8_t sealed[SEAL_SIZE];
        ssize_t length = sys_read(fd, sealed, sizeof(sealed), 0);
        if (length != sizeof(sealed))
                return length < 0 ? (int)length : HEADER_NONE;
        return (int)header_decode(keys, sealed, nonce);
}

/* The kernel may remember a remote file's size from before a write by another machine, or through
 * another hard link. A mount catches up later, but a copy or a migration would lose the end. */
int file_stat_backing(const struct file *file, struct stat *st)
{
        return file->store->fs.remote && !file->store->mounted ? sys_stat_fresh(file->fd, "", st)
                                                               : sys_stat(file->fd, "", st);
}

static double age_of_change(const struct stat *st)
{
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        return (double)(now.tv_sec - st->st_ctime) +
               (double)(now.tv_nsec - st->st_ctim.tv_nsec) / 1e9;
}

/* The locks of a mount on another machine may not show. */
static bool may_have_writer(const struct store *store)
{
        return store->fs.network || lock_has_writable_mount((struct locks){ store->fd });
}

/* A mount's threads store the parts of a long append side by side. A later part that comes first
 * leaves a hole for a moment, whose zeros nobody has written. */
static void await_overtaken_writes(struct file *file, const struct file_state *state,
                                   const struct stat *st)
{
        const struct settings *settings = &file->keys->settings;
        off_t end = sector_end(settings, sector_at(settings, state->size - 1));
        off_t at = MAX(sector_offset(settings, HEAD_SECTORS), end - GAP_REACH);
        if (file->awaited.end <= end && memcmp(file->awaited.nonce, state->nonce, NONCE_SIZE) == 0)
                at = MAX(at, file->awaited.end);
        file->awaited.end = end;
        memcpy(file->awaited.nonce, state->nonce, NONCE_SIZE);

        double deadline = clock_seconds() + GAP_SECONDS - MAX(age_of_change(st), 0);
        for (bool has_waited = false; at < end && clock_seconds() < deadline; has_waited = true) {
                off_t hole = lseek(file->fd, at, SEEK_HOLE);
                if (hole < 0 || hole >= end || !may_have_writer(file->store))
                        return;
                if (has_waited && hole > at)
                        deadline = clock_seconds() + GAP_SECONDS;
                at = hole;
                usleep(GAP_PAUSE_MICROSECONDS);
        }
}

static int read_state(struct file *file, struct file_state *state)
{
        struct stat st = { 0 };
        off_t moved = file->moved;
        int err = moved < 0 ? (int)moved : file_stat_backing(file, &st);
        if (err || !S_ISREG(st.st_mode))
                return err ? err : -EINVAL;

        off_t size = content_size_of(&file->keys->settings, st.st_size);
        *state = (struct file_state){ .loaded = true, .backing_size = st.st_size };
        int header = size ? header_read(file->fd, file->keys, state->nonce) : HEADER_NONE;
        if (header < 0)
                return header;

        /* With no header to read, another process has just emptied the file. */
        state->header = (enum header)header;
        state->size = header == HEADER_NONE ? 0 : size;
        file->unsynced_from = roundup(st.st_size, BACKING_PAGE);
        if (header == HEADER_VALID && file->store->others == UNSEEN_WRITER)
                await_overtaken_writes(file, state, &st);
        return 0;
}

bool file_state_is_outdated(struct file_lock *lock)
{
        struct stat st;
        uint8_t nonce[NONCE_SIZE];
        if (lock->state.size == 0 || sys_stat(lock->file->fd, "", &st) < 0)
                return false;
        int header = header_read(lock->file->fd, lock->file->keys, nonce);
        if (st.st_size >= lock->state.backing_size && header == (int)lock->state.header &&
            memcmp(nonce, lock->state.nonce, NONCE_SIZE) == 0)
                return false;
        file_state_invalidate(lock);
        return true;
}

static int load(struct file_lock *lock)
{
        pthread_mutex_lock(&lock->file->resize);
        lock->state = file_state_latest(lock->file);
        int err = 0;
        if (!lock->state.loaded) {
                err = read_state(lock->file, &lock->state);
                if (!err)
                        file_state_publish(lock);
        }
        pthread_mutex_unlock(&lock->file->resize);
        return err;
}

static void acquire(struct file_lock *lock, struct file *file, struct range range)
{
        bool shared = file->store->others == SHARED_WRITERS;
        *lock = (struct file_lock){ .file = file,
                                    .settings = &file->keys->settings,
                                    .range = range };
        if (shared)
                lock->range = (struct range){ .last = UINT64_MAX, .exclusive = true };
        range_acquire(&file->sectors, &lock->range);
        if (shared) {
                /* This orders the mounts that see each other's locks. Others cannot be ordered. */
                flock(file->fd, range.exclusive ? LOCK_EX : LOCK_SH);
                file_state_invalidate(lock);
        }
        lock->state = file_state_latest(file);
        lock->changes = range.exclusive;
}

void file_lock_unread(struct file_lock *lock, struct file *file)
{
        acquire(lock, file, (struct range){ .last = UINT64_MAX, .exclusive = true });
}

int file_lock_sectors(struct file_lock *lock, struct file *file, uint64_t first, uint64_t last,
                      bool exclusive)
{
        acquire(lock, file, (struct range){ .first = first, .last = last, .exclusive = exclusive });
        lock->scratch = scratch(SCRATCH_SECTORS);
        int err = lock->scratch ? 0 : -ENOMEM;
        if (!err && !lock->state.loaded)
                err = load(lock);
        if (err)
                file_unlock(lock);
        return err;
}

int file_lock_whole(struct file_lock *lock, struct file *file)
{
        return file_lock_sectors(lock, file, 0, UINT64_MAX, true);
}

void file_unlock(struct file_lock *lock)
{
        if (lock->changes) {
                lock->file->changed = true;
                lock->file->unflushed = true;
                lock->file->durable = false;
        }
        if (lock->file->store->others == SHARED_WRITERS)
                flock(lock->file->fd, LOCK_UN);
        range_release(&lock->file->sectors, &lock->range);
}

int file_inspect(struct file *file, struct file_state *state)
{
        struct file_lock lock;
        int err = file_lock_sectors(&lock, file, 0, 0, false);
        if (err)
                return err;
        *state = lock.state;
        file_unlock(&lock);
        return 0;
}

void file_mark_empty(struct file *file)
{
        file_state_publish(&(struct file_lock){ .file = file, .state.loaded = true });
}

void file_reload(struct file *file)
{
        struct range whole = { .last = UINT64_MAX, .exclusive = true };
        range_acquire(&file->sectors, &whole);
        file_state_invalidate(&(struct file_lock){ .file = file });
        range_release(&file->sectors, &whole);
}

int backing_write(const struct file *file, const void *data, size_t length, off_t offset)
{
        return WITH_WRITE_BIT(file, sys_write(file->fd, data, length, offset, NULL));
}

int backing_is_blank(const struct file *file, off_t offset, off_t length)
{
        uint8_t pages[2 * BACKING_PAGE];
        ssize_t got = sys_read(file->fd, pages, (size_t)length, offset);
        return got < 0 ? (int)got : is_blank(pages, (size_t)got);
}

void file_set_moved(struct file *file, off_t moved, struct file *to)
{
        struct range whole = { .last = UINT64_MAX, .exclusive = true };
        range_acquire(&file->sectors, &whole);
        file->moved = moved;
        file->moved_to = to;
        range_release(&file->sectors, &whole);
}
