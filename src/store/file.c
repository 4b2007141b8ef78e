#include "store/file.h"

#include "store/backing.h"
#include "store/resize.h"

#include <sys/param.h>
#include <unistd.h>

void file_init(struct store_file *file, const struct store *store, const struct keyset *keys,
               int fd)
{
        *file = (struct store_file){ .store = store,
                                     .keys = keys,
                                     .fd = fd,
                                     .resize = PTHREAD_MUTEX_INITIALIZER,
                                     .lock = PTHREAD_MUTEX_INITIALIZER };
        range_lock_init(&file->sectors);
}

void file_destroy(struct store_file *file)
{
        range_lock_destroy(&file->sectors);
        pthread_mutex_destroy(&file->resize);
        pthread_mutex_destroy(&file->lock);
}

int file_inspect(struct store_file *file, struct file_state *state)
{
        struct hold hold;
        int err = hold_sectors(&hold, file, 0, 0, false);
        if (err)
                return err;
        *state = hold.state;
        hold_release(&hold);
        return 0;
}

#define READ_TRIES 8

/* Reads the first run of a range. Returns its count of bytes, or 0 at the end of the file. */
static ssize_t read_some(struct store_file *file, uint8_t *buffer, size_t length, off_t offset)
{
        struct run run = run_of(&file->keys->settings, offset, length);
        struct hold hold;
        int err = hold_sectors(&hold, file, run.first, run_last(&run), false);
        if (err)
                return err;

        bool replaced = offset < hold.state.replaced;
        off_t left = (replaced ? hold.state.replaced : hold.state.size) - offset;
        ssize_t count = (ssize_t)MAX(MIN((off_t)run.bytes, left), 0);
        if (replaced) {
                ssize_t got = file_read(hold.state.replacement, buffer, (size_t)count, offset);
                if (got != count)
                        err = got < 0 ? (int)got : -EIO;
        } else if (count > 0) {
                run = run_of(hold.settings, offset, (size_t)count);
                err = run_read(&hold, &run, buffer);

                /* Readers may work beside a writer, who takes no lock that they could see. */
                if (file->store->read_only && hold_is_outdated(&hold))
                        err = -EAGAIN;
        }
        hold_release(&hold);
        return err ? err : count;
}

ssize_t file_read(struct store_file *file, void *buffer, size_t length, off_t offset)
{
        if (offset < 0)
                return -EINVAL;

        size_t done = 0;
        while (done < length && offset < FILE_SIZE_MAX) {
                ssize_t count = -EAGAIN;
                for (int i = 0; i < READ_TRIES && count == -EAGAIN; i++)
                        count = read_some(file, (uint8_t *)buffer + done, length - done,
                                          offset + (off_t)done);
                if (count < 0)
                        return count;
                if (count == 0)
                        break;
                done += (size_t)count;
        }
        return (ssize_t)done;
}

/* Most writes hold only their own sectors, so that several threads can encipher one file. */
static int hold_for_writing(struct hold *hold, struct store_file *file, const struct run *run)
{
        off_t end = run->offset + (off_t)run->bytes;
        int err = hold_sectors(hold, file, run->first, run_last(run), true);
        if (err || resize_is_ready(&hold->state, end))
                return err;
        hold_release(hold);

        err = hold_whole(hold, file);
        if (err)
                return err;
        err = resize_prepare(hold, end);
        if (err)
                hold_release(hold);
        return err;
}

static int write_held(struct hold *hold, const struct run *run, const uint8_t *data)
{
        int err = run_encipher(hold, run, data);
        if (err)
                return err;
        if (run->offset + (off_t)run->bytes <= hold->state.size)
                return run_store(hold, run, 0, 0);
        return resize_extend(hold, run);
}

static int write_run(struct store_file *file, const struct run *run, const uint8_t *data)
{
        int err;
        do {
                struct hold hold;
                err = hold_for_writing(&hold, file, run);
                if (err)
                        return err;
                err = write_held(&hold, run, data);
                hold_release(&hold);
        } while (err == RESIZE_AGAIN);
        return err;
}

/* A run that covers only a part of a damaged sector still has its other sectors written. */
static int write_around_damage(struct store_file *file, const struct run *run, const uint8_t *data)
{
        for (size_t done = 0; done < run->bytes;) {
                size_t room = run->capacity - (done ? 0 : run->skip);
                struct run one = run_of(&file->keys->settings, run->offset + (off_t)done,
                                        MIN(room, run->bytes - done));
                int err = write_run(file, &one, data + done);
                if (err && err != -EBADMSG)
                        return err;
                done += one.bytes;
        }
        return 0;
}

static bool fits(off_t offset, size_t length)
{
        return offset <= FILE_SIZE_MAX && length <= (uint64_t)(FILE_SIZE_MAX - offset);
}

int file_write(struct store_file *file, const void *data, size_t length, off_t offset)
{
        if (offset < 0 || !fits(offset, length))
                return offset < 0 ? -EINVAL : -EFBIG;

        int result = 0;
        for (size_t done = 0; done < length;) {
                struct run run = run_of(&file->keys->settings, offset + (off_t)done, length - done);
                int err = write_run(file, &run, (const uint8_t *)data + done);
                if (err == -EBADMSG) {
                        result = -EIO;
                        err = write_around_damage(file, &run, (const uint8_t *)data + done);
                }
                if (err)
                        return err;
                done += run.bytes;
        }
        return result;
}

int file_append(struct store_file *file, const void *data, size_t length)
{
        struct hold hold;
        int err = hold_whole(&hold, file);
        if (err)
                return err;

        err = fits(hold.state.size, length) ? 0 : -EFBIG;
        for (size_t done = 0; done < length && !err;) {
                struct run run = run_of(hold.settings, hold.state.size, length - done);
                err = resize_prepare(&hold, run.offset + (off_t)run.bytes);
                if (!err)
                        err = write_held(&hold, &run, (const uint8_t *)data + done);
                done += run.bytes;
        }
        hold_release(&hold);
        return err == -EBADMSG ? -EIO : err;
}

int file_truncate(struct store_file *file, off_t size)
{
        if (size < 0 || size > FILE_SIZE_MAX)
                return size < 0 ? -EINVAL : -EFBIG;

        /* Emptying must work even if the header cannot be read. */
        struct hold hold;
        if (size == 0) {
                hold_blindly(&hold, file);
        } else {
                int err = hold_whole(&hold, file);
                if (err)
                        return err;
        }
        int err = resize(&hold, size);
        hold_release(&hold);
        return err;
}

int file_sync(struct store_file *file, bool data_only)
{
        return or_errno(data_only ? fdatasync(file->fd) : fsync(file->fd));
}
