#include "store/resize.h"

#include "store/page_guard.h"
#include "store/scratch.h"
#include "util/sys.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static int set_backing_size(const struct file_lock *lock, off_t backing_size)
{
        return WITH_WRITE_BIT(
                lock->file, or_errno(TEMP_FAILURE_RETRY(ftruncate(lock->file->fd, backing_size))));
}

/* The tail is what lies past the size: the rest of the last sector, and the filler. */
struct tail {
        uint64_t last;
        off_t filler_offset;
        size_t filler;
        bool stale_sector, stale_filler;
};

static int inspect_tail(const struct file_lock *lock, struct tail *tail)
{
        const struct settings *settings = lock->settings;
        *tail = (struct tail){ .last = sector_at(settings, lock->state.size - 1) };
        tail->filler_offset = sector_end(settings, tail->last);
        tail->filler = (size_t)(lock->state.backing_size - tail->filler_offset);

        int blank = backing_is_blank(lock->file, tail->filler_offset, (off_t)tail->filler);
        if (blank < 0)
                return blank;
        tail->stale_filler = !blank;

        size_t used = (size_t)(lock->state.size - sector_start(settings, tail->last));
        size_t rest = sector_capacity(settings, tail->last) - used;
        int err = rest ? sector_read(lock, tail->last, lock->scratch) : 0;
        if (err < 0) /* a damaged sector shows nothing, stale or not */
                return err == ERR_DAMAGED ? 0 : err;

        uint8_t bits = 0;
        for (size_t i = 0; i < rest; i++)
                bits |= lock->scratch[used + i];
        tail->stale_sector = bits != 0;
        return 0;
}

static int zero_tail(const struct file_lock *lock, const struct tail *tail)
{
        int err = 0;
        if (tail->stale_sector) {
                off_t size = lock->state.size, end = sector_start(lock->settings, tail->last + 1);
                struct sector_io io = sector_io_of(lock->settings, size, (size_t)(end - size));
                err = sector_io_encipher(lock, &io, NULL);
                if (!err)
                        err = sector_io_store(lock, &io, 0, 0);
        }
        if (!err && tail->stale_filler) {
                memset(lock->scratch, 0, tail->filler);
                err = backing_write(lock->file, lock->scratch, tail->filler, tail->filler_offset);
        }
        return err;
}

/* The filler lies where the next sector would. Zeros there must not reach the disk before a smaller
 * size or after a larger one: either way a part of a sector would be deciphered as a whole one. */
static int clean_tail(struct file_lock *lock)
{
        struct tail tail;
        int err = inspect_tail(lock, &tail);
        if (!err && (tail.stale_sector || tail.stale_filler)) {
                err = if_supported(guarded_sync(lock->file, true));
                if (!err)
                        err = zero_tail(lock, &tail);
                if (!err)
                        err = if_supported(guarded_sync(lock->file, true));
        }
        lock->state.clean_tail = !err;
        return err;
}

/* Fails with ERR_DAMAGED if any sector is stored. */
static int require_only_holes(const struct file_lock *lock)
{
        int fd = lock->file->fd;
        off_t end = sector_end(lock->settings, sector_at(lock->settings, lock->state.size - 1));
        for (off_t at = HEADER_SIZE; at < end;) {
                off_t data = lseek(fd, at, SEEK_DATA);
                if (data >= end || (data < 0 && errno == ENXIO))
                        break;
                at = MAX(at, data);

                ssize_t got =
                        sys_read(fd, lock->scratch, (size_t)MIN(end - at, (off_t)RUN_SIZE), at);
                if (got < 0)
                        return (int)got;
                if (got == 0 || !is_blank(lock->scratch, (size_t)got))
                        return ERR_DAMAGED;
                at += got;
        }
        return 0;
}

static void draw_nonce(const struct file_lock *lock, struct file_state *state,
                       uint8_t header[HEADER_SIZE])
{
        randombytes_buf(state->nonce, NONCE_SIZE);
        state->header = HEADER_VALID;
        header_encode(lock->file->keys, state->nonce, header);
}

/* Sectors stored under the lost nonce would read as garbage under a new one. */
static int replace_blank_header(struct file_lock *lock)
{
        int err = require_only_holes(lock);
        if (err)
                return err;

        struct file_state state = lock->state;
        draw_nonce(lock, &state, lock->scratch);
        err = backing_write(lock->file, lock->scratch, HEADER_SIZE, 0);
        if (!err)
                lock->state = state;
        return err;
}

static int prepare_empty(struct file_lock *lock)
{
        if (lock->state.backing_size > 0) {
                int err = set_backing_size(lock, 0);
                if (err)
                        return err;
                lock->state.backing_size = 0;
        }
        draw_nonce(lock, &lock->state, lock->scratch - HEADER_SIZE);
        lock->state.clean_tail = true;
        return 0;
}

bool resize_is_ready(const struct file_state *state, off_t end)
{
        return state->header == HEADER_VALID && (end <= state->size || state->clean_tail);
}

int resize_prepare(struct file_lock *lock, off_t end)
{
        if (lock->state.size == 0)
                return prepare_empty(lock);
        if (lock->state.header == HEADER_DAMAGED)
                return ERR_DAMAGED;

        int err = lock->state.header == HEADER_BLANK ? replace_blank_header(lock) : 0;
        if (!err && !resize_is_ready(&lock->state, end))
                err = clean_tail(lock);
        file_state_publish(lock);
        return err;
}

/* Ends a change of size, and undoes one that failed. */
static int commit_growth(struct file_lock *lock, off_t size, int err)
{
        if (err) {
                set_backing_size(lock, lock->state.backing_size);
                file_state_invalidate(lock);
                return err;
        }
        lock->state.size = size;
        lock->state.backing_size = backing_size_of(lock->settings, size);
        file_state_publish(lock);
        return 0;
}

static int store_header(const struct file_lock *lock)
{
        return backing_write(lock->file, lock->scratch - HEADER_SIZE, HEADER_SIZE, 0);
}

/* Where blocks are smaller than sectors, the filler's blocks reach the disk by other means than the
 * new ones after them, and a power cut could keep only a part of the sector that takes their place.
 * So before the file grows into that sector, all its blocks are durably there. */
static int complete_filler(const struct file_lock *lock, off_t size)
{
        static const uint8_t zeros[BACKING_PAGE];
        const struct store *store = lock->file->store;
        if (!store->mounted || store->fs.remote || lock->state.size == 0)
                return 0;

        uint64_t next = sector_at(lock->settings, lock->state.size - 1) + 1;
        off_t from = lock->state.backing_size, end = sector_end(lock->settings, next);
        if (size <= sector_start(lock->settings, next) ||
            from <= sector_offset(lock->settings, next) || roundup(from, store->fs.block) >= end)
                return 0;
        int err = backing_write(lock->file, zeros, (size_t)(end - from), from);
        return err ? err : if_supported(guarded_sync(lock->file, true));
}

/* The sectors go first and the filler, which gives the size, last: killed in between, the file is
 * merely shorter. The filler is written and not left as a hole: ftruncate's size reaches the disk
 * before the data, and after a power cut a file of zeros would look complete. */
static int store_last(const struct file_lock *lock, const struct sector_io *io, size_t before,
                      off_t size)
{
        size_t filler = (size_t)(backing_size_of(lock->settings, size) -
                                 sector_end(lock->settings, sector_io_last(io)));
        memset(lock->scratch + io->count * io->length, 0, filler);
        lock->file->wrote_filler = true;
        return sector_io_store(lock, io, before, filler);
}

static int append(const struct file_lock *lock, const struct sector_io *io, off_t size)
{
        size_t header = lock->state.size == 0 && io->first == 0 ? HEADER_SIZE : 0;
        int err =
                lock->state.size == 0 && !header ? store_header(lock) : complete_filler(lock, size);
        return err ? err : store_last(lock, io, header, size);
}

/* The header and the head sectors are put before the scratch buffer, as they lie in the file. */
int resize_start(struct file_lock *lock, const struct sector_io *body, const uint8_t *data)
{
        struct sector_io head = sector_io_of(lock->settings, 0, (size_t)body->offset);
        size_t before = (size_t)sector_offset(lock->settings, body->first);
        size_t head_end = (size_t)sector_end(lock->settings, sector_io_last(&head));
        uint8_t *run = lock->scratch, *image = run - before;

        lock->scratch = image + HEADER_SIZE;
        int err = prepare_empty(lock);
        if (!err)
                err = sector_io_encipher(lock, &head, data);
        memset(image + head_end, 0, before - head_end);
        lock->scratch = run;
        if (err || (err = sector_io_encipher(lock, body, data + head.bytes)))
                return err;
        off_t size = body->offset + (off_t)body->bytes;
        return commit_growth(lock, size, store_last(lock, body, before, size));
}

int resize_extend(struct file_lock *lock, const struct sector_io *io)
{
        off_t end = io->offset + (off_t)io->bytes;
        pthread_mutex_lock(&lock->file->resize);
        if (lock->state.size > 0)
                lock->state = file_state_latest(lock->file);

        int err;
        bool overtaken = end <= lock->state.size;
        if (overtaken)
                err = 0;
        else if (!lock->state.clean_tail)
                err = RESIZE_AGAIN;
        else
                err = commit_growth(lock, end, append(lock, io, end));
        pthread_mutex_unlock(&lock->file->resize);
        return overtaken ? sector_io_store(lock, io, 0, 0) : err;
}

static int grow(struct file_lock *lock, off_t size)
{
        int err = resize_prepare(lock, size);
        if (err)
                return err;
        err = lock->state.size == 0 ? store_header(lock) : complete_filler(lock, size);
        if (!err)
                err = set_backing_size(lock, backing_size_of(lock->settings, size));
        return commit_growth(lock, size, err);
}

/* The size goes first: killed after it, the file has only a stale tail, which is never returned. */
static int shrink(struct file_lock *lock, off_t size)
{
        off_t backing_size = backing_size_of(lock->settings, size);
        int err = set_backing_size(lock, backing_size);
        if (err) {
                file_state_invalidate(lock);
                return err;
        }

        lock->file->unsynced_from = roundup(backing_size, BACKING_PAGE);
        if (size == 0) {
                lock->state = (struct file_state){ .loaded = true };
        } else {
                lock->state.size = size;
                lock->state.backing_size = backing_size;
                /* The new size stands whatever this returns, and the next growth cleans the tail
                 * again. A failed sync is still passed on, as it may be the only report of a lost
                 * write. */
                err = clean_tail(lock);
        }
        file_state_publish(lock);
        return err == -ENOSPC || err == -EDQUOT ? 0 : err;
}

int resize(struct file_lock *lock, off_t size)
{
        if (size == 0 || size < lock->state.size)
                return shrink(lock, size);
        return size > lock->state.size ? grow(lock, size) : 0;
}
