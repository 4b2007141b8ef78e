#include "store/file.h"

#include "format/format.h"
#include "store/page_guard.h"
#include "store/resize.h"
#include "store/scratch.h"
#include "util/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define READ_TRIES 64

off_t file_size(struct file *file)
{
        struct stat st;
        struct file_state state;
        if (!file->keys) {
                int err = file_stat_backing(file, &st);
                return err ? err : st.st_size;
        }
        int err = file_inspect(file, &state);
        return err ? err : state.size;
}

/* Reads the first run of a range. Returns its count of bytes, or 0 at the end of the file. */
static ssize_t read_some(struct file *file, uint8_t *buffer, size_t length, off_t offset,
                         bool *is_outdated)
{
        struct sector_io io = sector_io_of(&file->keys->settings, offset, length);
        struct file_lock lock;
        int err = file_lock_sectors(&lock, file, io.first, sector_io_last(&io), false);
        if (err)
                return err;

        bool has_moved = offset < file->moved;
        off_t left = (has_moved ? MIN(file->moved, lock.state.size) : lock.state.size) - offset;
        ssize_t count = (ssize_t)MAX(MIN((off_t)io.bytes, left), 0);
        if (has_moved) {
                ssize_t got = file_read(file->moved_to, buffer, (size_t)count, offset);

                /* A crash can come between the two forms of a file that a mount has extended. */
                if (got >= 0 && got < count)
                        memset(buffer + got, 0, (size_t)(count - got));
                err = (int)MIN(got, 0);
        } else if (count > 0) {
                io = sector_io_of(lock.settings, offset, (size_t)count);
                err = sector_io_read(&lock, &io, buffer);
                *is_outdated =
                        store_reads_beside_writer(file->store) && file_state_is_outdated(&lock);
        }
        file_unlock(&lock);
        return err ? err : count;
}

ssize_t file_read(struct file *file, void *buffer, size_t length, off_t offset)
{
        if (offset < 0 || !file->keys)
                return sys_read(file->fd, buffer, length, offset);

        /* A writer may have made the file longer. */
        struct file_state state = file_state_latest(file);
        if (store_reads_beside_writer(file->store) && state.loaded &&
            state.size - offset < (off_t)length)
                file_reload(file);

        size_t done = 0;
        for (int tries = 0; done < length && offset < FILE_SIZE_MAX;) {
                bool is_outdated = false;
                ssize_t count = read_some(file, (uint8_t *)buffer + done, length - done,
                                          offset + (off_t)done, &is_outdated);
                if (is_outdated && ++tries < READ_TRIES)
                        continue;
                if (is_outdated || count < 0)
                        return is_outdated ? -EBUSY : count;
                if (count == 0)
                        break;
                done += (size_t)count;
        }
        return (ssize_t)done;
}

size_t file_read_small(struct file *file, void *buffer, size_t room, off_t backing_size)
{
        off_t size = content_size_of(&file->keys->settings, MAX(backing_size, 0));
        if (size == 0 || size > (off_t)room || backing_size >= (off_t)RUN_SIZE)
                return 0;

        struct file_lock lock;
        file_lock_unread(&lock, file);
        lock.changes = false;
        lock.scratch = scratch(SCRATCH_SECTORS);
        bool is_read =
                lock.scratch && !file->moved && sector_io_read_file(&lock, backing_size, buffer);
        file_unlock(&lock);
        return is_read ? (size_t)size : 0;
}

/* Most writes lock only their own pages, so that several threads can encipher one file. Sectors
 * would not do: a write to a neighbour could dirty a page that guarded_write has cleaned. */
static int lock_for_writing(struct file_lock *lock, struct file *file, const struct sector_io *io)
{
        const struct settings *layout = &file->keys->settings;
        off_t end = io->offset + (off_t)io->bytes;
        uint64_t first = sector_at(layout, page_break_at_or_before(layout, io->offset));
        uint64_t last = sector_at(layout, page_break_at_or_after(layout, end) - 1);
        int err = file_lock_sectors(lock, file, first, last, true);
        if (err || resize_is_ready(&lock->state, end))
                return err;
        file_unlock(lock);

        err = file_lock_whole(lock, file);
        if (err)
                return err;
        err = resize_prepare(lock, end);
        if (err)
                file_unlock(lock);
        return err;
}

static int write_locked(struct file_lock *lock, const struct sector_io *io, const uint8_t *data)
{
        int err = sector_io_encipher(lock, io, data);
        if (err)
                return err;
        if (io->offset + (off_t)io->bytes <= lock->state.size)
                return sector_io_store(lock, io, 0, 0);
        return resize_extend(lock, io);
}

static int write_run(struct file *file, const struct sector_io *io, const uint8_t *data)
{
        int err;
        do {
                struct file_lock lock;
                err = lock_for_writing(&lock, file, io);
                if (err)
                        return err;
                err = write_locked(&lock, io, data);
                file_unlock(&lock);
        } while (err == RESIZE_AGAIN);
        return err;
}

/* A run that covers only a part of a damaged sector still has its other sectors written. */
static int write_around_damage(struct file *file, const struct sector_io *io, const uint8_t *data)
{
        for (size_t done = 0; done < io->bytes;) {
                size_t room = io->capacity - (done ? 0 : io->skip);
                struct sector_io one = sector_io_of(&file->keys->settings, io->offset + (off_t)done,
                                                    MIN(room, io->bytes - done));
                int err = write_run(file, &one, data + done);
                if (err && err != ERR_DAMAGED)
                        return err;
                done += one.bytes;
        }
        return 0;
}

static bool fits(off_t offset, size_t length)
{
        return offset <= FILE_SIZE_MAX && length <= (uint64_t)(FILE_SIZE_MAX - offset);
}

/* Writes the start of an empty file with one call. Returns the count, or 0 if the file is not empty
 * or the data ends within the head sectors. */
static ssize_t write_start(struct file *file, const uint8_t *data, size_t length)
{
        const struct settings *settings = &file->keys->settings;
        size_t head = (size_t)sector_start(settings, HEAD_SECTORS);
        if (length <= head || file_state_latest(file).size > 0)
                return 0;

        struct file_lock lock;
        int err = file_lock_whole(&lock, file);
        if (err)
                return err;

        struct sector_io body = sector_io_of(settings, (off_t)head, length - head);
        bool is_empty = lock.state.size == 0;
        err = is_empty ? resize_start(&lock, &body, data) : 0;
        file_unlock(&lock);
        return err || !is_empty ? err : (ssize_t)(head + body.bytes);
}

int file_write(struct file *file, const void *data, size_t length, off_t offset)
{
        if (!file->keys)
                return sys_write(file->fd, data, length, offset, NULL);
        if (offset < 0 || !fits(offset, length))
                return offset < 0 ? -EINVAL : -EFBIG;

        ssize_t started = offset == 0 ? write_start(file, data, length) : 0;
        if (started < 0)
                return (int)started;

        int result = 0;
        for (size_t done = (size_t)started; done < length;) {
                struct sector_io io =
                        sector_io_of(&file->keys->settings, offset + (off_t)done, length - done);
                int err = write_run(file, &io, (const uint8_t *)data + done);
                if (err == ERR_DAMAGED) {
                        result = err;
                        err = write_around_damage(file, &io, (const uint8_t *)data + done);
                }
                if (err)
                        return err;
                done += io.bytes;
        }
        return result;
}

int file_append(struct file *file, const void *data, size_t length)
{
        struct file_lock lock;
        int err = file_lock_whole(&lock, file);
        if (err)
                return err;

        err = fits(lock.state.size, length) ? 0 : -EFBIG;
        for (size_t done = 0; done < length && !err;) {
                struct sector_io io = sector_io_of(lock.settings, lock.state.size, length - done);
                err = resize_prepare(&lock, io.offset + (off_t)io.bytes);
                if (!err)
                        err = write_locked(&lock, &io, (const uint8_t *)data + done);
                done += io.bytes;
        }
        file_unlock(&lock);
        return err;
}

int file_truncate(struct file *file, off_t size)
{
        if (!file->keys)
                return or_errno(ftruncate(file->fd, size));
        if (size < 0 || size > FILE_SIZE_MAX)
                return size < 0 ? -EINVAL : -EFBIG;

        /* Emptying must work even if the header cannot be read. */
        struct file_lock lock;
        if (size == 0) {
                file_lock_unread(&lock, file);
        } else {
                int err = file_lock_whole(&lock, file);
                if (err)
                        return err;
        }
        int err = resize(&lock, size);
        file_unlock(&lock);
        return err;
}

int file_sync(struct file *file, bool data_only)
{
        /* Set first, so that a write which ends during the sync clears it. */
        file->durable = true;
        int err = guarded_sync(file, data_only);
        if (err)
                file->durable = false;
        return err;
}

int file_flush(struct file *file)
{
        file->unflushed = false;
        int copy = file->store->fs.remote ? or_errno(fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) : 0;
        return copy < 0 || !file->store->fs.remote ? copy
                                                   : count_sync_error(file, or_errno(close(copy)));
}
