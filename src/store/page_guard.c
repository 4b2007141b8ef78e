#include "store/page_guard.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* A write sets the ctime before it copies, so none is under way if the ctime is this old. */
#define QUIET_SECONDS 10

#define COMPARED_AT_ONCE (4 * BACKING_PAGE)
#define READ_TRIES 10000
#define PAUSE_MICROSECONDS 100

int count_sync_error(struct file *file, int err)
{
        if (err && !is_unsupported(err) && file->errors) {
                file->errors->latest = err;
                file->errors->syncs++;
        }
        return err;
}

int guarded_sync(struct file *file, bool data_only)
{
        pthread_rwlock_rdlock(&file->syncing);
        file->unsynced_from = FILE_SIZE_MAX;
        int err =
                count_sync_error(file, or_errno(data_only ? fdatasync(file->fd) : fsync(file->fd)));
        pthread_rwlock_unlock(&file->syncing);

        struct file_state state = file_state_latest(file);
        if (state.loaded)
                file->unsynced_from = roundup(state.backing_size, BACKING_PAGE);
        return err;
}

/* Write-back can begin on a dirty page at any moment, but not on a clean one before our write has
 * ended. So pages that may hold synced bytes are made clean first. For newer pages we only wait for
 * a write-back that is under way, or every append would wait for the disk. */
static int settle_pages(struct file *file, off_t offset, size_t length)
{
        unsigned how = SYNC_FILE_RANGE_WAIT_BEFORE;
        if (offset < file->unsynced_from)
                how |= SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;

        pthread_rwlock_rdlock(&file->syncing);
        int err = count_sync_error(file,
                                   or_errno(sync_file_range(file->fd, offset, (off_t)length, how)));
        pthread_rwlock_unlock(&file->syncing);
        return if_supported(err);
}

/* A writer marks a range with a read lock while it copies. Nobody takes a write lock, so a reader
 * that has been stopped can never hold a writer up. */
static int mark(const struct file *file, int command, short type, off_t offset, size_t length)
{
        struct flock range = { .l_type = type, .l_start = offset, .l_len = (off_t)length };
        return !file->store->fs.network && fcntl(file->fd, command, &range) == 0 ? range.l_type
                                                                                 : F_UNLCK;
}

int guarded_write(const struct file_lock *lock, const void *data, size_t length, off_t offset,
                  size_t *written)
{
        struct file *file = lock->file;
        const struct store *store = file->store;
        off_t size = lock->state.size;
        bool in_place = store->mounted && size > 0 &&
                        offset < sector_end(lock->settings, sector_at(lock->settings, size - 1));

        *written = 0;
        int err = in_place && store->fs.unstable_pages ? settle_pages(file, offset, length) : 0;
        if (err)
                return err;

        if (in_place)
                mark(file, F_OFD_SETLK, F_RDLCK, offset, length);
        err = WITH_WRITE_BIT(file, sys_write(file->fd, data, length, offset, written));
        if (in_place)
                mark(file, F_OFD_SETLK, F_UNLCK, offset, length);
        return err;
}

/* Reads a range again until two readings agree and no write to it has spanned both. */
static ssize_t confirm(const struct file *file, uint8_t *bytes, size_t length, off_t offset)
{
        uint8_t again[COMPARED_AT_ONCE];

        for (int i = 0; i < READ_TRIES; i++) {
                if (mark(file, F_OFD_GETLK, F_WRLCK, offset, length) != F_UNLCK) {
                        usleep(PAUSE_MICROSECONDS);
                        if (i < READ_TRIES - 1) /* else the writer has been stopped */
                                continue;
                }
                ssize_t got = sys_read(file->fd, again, length, offset);
                if (got != (ssize_t)length || memcmp(again, bytes, length) == 0)
                        return got;
                memcpy(bytes, again, length);
        }
        return -EBUSY;
}

ssize_t guarded_read(const struct file *file, uint8_t *buffer, size_t length, off_t offset)
{
        struct stat st;
        ssize_t got = sys_read(file->fd, buffer, length, offset);
        if (got != (ssize_t)length || !store_reads_beside_writer(file->store) ||
            (sys_stat(file->fd, "", &st) == 0 && st.st_ctime < time(NULL) - QUIET_SECONDS))
                return got;

        for (size_t at = 0; at < length; at += COMPARED_AT_ONCE) {
                size_t part = MIN(length - at, COMPARED_AT_ONCE);
                got = confirm(file, buffer + at, part, offset + (off_t)at);
                if (got != (ssize_t)part)
                        return got < 0 ? got : (ssize_t)at + got;
        }
        return (ssize_t)length;
}
