#include "store/holes.h"

#include "store/resize.h"
#include "util/libc.h"
#include "util/sys.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define PUNCH (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

static int allocate_backing(const struct file_lock *lock, int mode, off_t begin, off_t end)
{
        return WITH_WRITE_BIT(lock->file,
                              or_errno(fallocate(lock->file->fd, mode, begin, end - begin)));
}

/* Zeroes a part of one sector. */
static int zero_part(struct file_lock *lock, off_t begin, off_t end)
{
        if (begin >= end)
                return 0;

        struct sector_io io = sector_io_of(lock->settings, begin, (size_t)(end - begin));
        int err = sector_read(lock, io.first, lock->scratch);
        if (err == 1)
                return 0;
        if (!err)
                err = sector_io_encipher(lock, &io, NULL);
        if (!err)
                err = sector_io_store(lock, &io, 0, 0);
        return err;
}

static int punch(struct file_lock *lock, off_t begin, off_t end)
{
        const struct settings *settings = lock->settings;
        off_t size = lock->state.size;
        if (begin >= size)
                return 0;
        end = MIN(end, size);

        /* The sectors from first up to stop have no content outside the range. */
        uint64_t first = begin ? sector_at(settings, begin - 1) + 1 : 0;
        uint64_t stop = end == size ? sector_at(settings, size - 1) + 1 : sector_at(settings, end);
        if (first > stop)
                return zero_part(lock, begin, end);

        /* These go first, so that nothing has changed if the backing store has no holes. */
        int err = 0;
        if (first < stop)
                err = allocate_backing(lock, PUNCH, sector_offset(settings, first),
                                       sector_end(settings, stop - 1));
        if (!err)
                err = zero_part(lock, begin, MIN(end, sector_start(settings, first)));
        if (!err)
                err = zero_part(lock, sector_start(settings, stop), end);
        return err;
}

/* Reserved space reads as zeros, which is to say as holes. If a write is to extend the file into
 * it, that needs room for the filler too. */
static int reserve(const struct file_lock *lock, off_t begin, off_t end, bool keeps_size)
{
        const struct settings *settings = lock->settings;
        uint64_t first = sector_at(settings, begin);
        return allocate_backing(lock, FALLOC_FL_KEEP_SIZE,
                                first ? sector_offset(settings, first) : 0,
                                keeps_size && end > lock->state.size
                                        ? backing_size_of(settings, end)
                                        : sector_end(settings, sector_at(settings, end - 1)));
}

int file_allocate(struct file *file, int mode, off_t offset, off_t length)
{
        int action = mode & ~FALLOC_FL_KEEP_SIZE;
        if (action != 0 && action != FALLOC_FL_ZERO_RANGE && mode != PUNCH)
                return -EOPNOTSUPP;
        if (offset < 0 || length <= 0)
                return -EINVAL;
        if (mode != PUNCH && length > FILE_SIZE_MAX - offset)
                return -EFBIG;

        struct file_lock lock;
        int err = file_lock_whole(&lock, file);
        if (err)
                return err;

        off_t end = offset + MIN(length, FILE_SIZE_MAX - offset);
        if (action != 0)
                err = punch(&lock, offset, end);
        if (!err && mode != PUNCH)
                err = reserve(&lock, offset, end, mode & FALLOC_FL_KEEP_SIZE);
        if (!err && !(mode & FALLOC_FL_KEEP_SIZE) && end > lock.state.size)
                err = resize(&lock, end);
        file_unlock(&lock);
        return err;
}

int file_give_back(struct file *file, off_t begin, off_t end)
{
        int err = begin < end ? file_allocate(file, PUNCH, begin, end - begin) : 0;
        return err == -EOPNOTSUPP ? 0 : err;
}

/* Returns the size or more if there is no such place. */
static off_t seek_stored(const struct file_lock *lock, off_t offset, int whence)
{
        const struct settings *settings = lock->settings;
        uint64_t sector = sector_at(settings, offset);
        if (sector < HEAD_SECTORS) {
                /* The small sectors share their blocks with the header, so only reading them
                 * tells. */
                int hole =
                        backing_is_blank(lock->file, HEADER_SIZE, HEAD_SECTORS * HEAD_SECTOR_SIZE);
                if (hole < 0)
                        return hole;
                if (hole == (whence == SEEK_HOLE))
                        return offset;
                sector = HEAD_SECTORS;
        }

        off_t found = lseek(lock->file->fd, sector_offset(settings, sector), whence);
        if (found < 0 && errno == EINVAL) /* the backing store knows no holes */
                return whence == SEEK_DATA ? MAX(offset, sector_start(settings, sector))
                                           : lock->state.size;
        if (found < 0)
                return errno == ENXIO ? lock->state.size : -errno;

        /* A sector that is stored in part counts as data. */
        sector = sectors_before(settings, found);
        if (whence == SEEK_HOLE && sector_offset(settings, sector) < found)
                sector++;
        return MAX(offset, sector_start(settings, sector));
}

/* Data that a migration has moved to the part file has left a hole behind. */
static off_t seek_joined(const struct file_lock *lock, off_t offset, int whence)
{
        off_t moved = lock->file->moved;
        if (offset < moved) {
                off_t found = file_seek(lock->file->moved_to, offset, whence);
                if (found != -ENXIO && found < moved)
                        return found;
                offset = moved;
        }
        return offset < lock->state.size ? seek_stored(lock, offset, whence) : offset;
}

off_t file_seek(struct file *file, off_t offset, int whence)
{
        if (!file->keys) {
                off_t found = lseek(file->fd, offset, whence);
                return found < 0 ? -errno : found;
        }
        if (store_reads_beside_writer(file->store))
                file_reload(file);

        struct file_lock lock;
        int err = file_lock_sectors(&lock, file, 0, UINT64_MAX, false);
        if (err)
                return err;

        off_t size = lock.state.size, found = -ENXIO;
        if (offset >= 0 && offset < size)
                found = seek_joined(&lock, offset, whence);
        file_unlock(&lock);

        if (found >= size)
                return whence == SEEK_HOLE ? size : -ENXIO;
        return found;
}

/* Where the next data or hole begins, but no later than end. */
static off_t seek_within(struct file *file, off_t offset, int whence, off_t end)
{
        off_t found = file_seek(file, offset, whence);
        if (found == -EINVAL) /* the filesystem knows no holes */
                return whence == SEEK_DATA ? offset : end;
        return found == -ENXIO ? end : MIN(found, end);
}

int file_next_data(struct file *file, struct extent within, struct extent *data)
{
        data->begin = within.begin < within.end
                              ? seek_within(file, within.begin, SEEK_DATA, within.end)
                              : within.end;
        if (data->begin < 0 || data->begin == within.end)
                return (int)MIN(data->begin, 0);

        data->end = seek_within(file, data->begin, SEEK_HOLE, within.end);
        if (data->end < 0)
                return (int)data->end;

        /* A file that changes meanwhile must not stall the caller. */
        if (data->end <= data->begin)
                data->end = within.end;
        return 1;
}

void file_punch_filler(struct file *file)
{
        struct file_lock lock;
        if (!atomic_exchange(&file->wrote_filler, false) || file_lock_whole(&lock, file) < 0)
                return;
        off_t begin = (off_t)space_of_file(lock.settings, lock.state.size, BACKING_PAGE);
        lock.changes = file->durable && lock.state.backing_size > begin;
        if (lock.changes)
                allocate_backing(&lock, PUNCH, begin, begin + BACKING_PAGE);
        file_unlock(&lock);
}
