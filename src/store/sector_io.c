#include "store/sector_io.h"

#include "format/seal.h"
#include "store/page_guard.h"
#include "store/scratch.h"
#include "util/sys.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct sector_io sector_io_of(const struct settings *settings, off_t offset, size_t bytes)
{
        struct sector_io io = { .first = sector_at(settings, offset), .offset = offset };
        io.length = sector_length(settings, io.first);
        io.capacity = sector_capacity(settings, io.first);
        io.skip = (size_t)(offset - sector_start(settings, io.first));

        size_t most = io.first < HEAD_SECTORS ? HEAD_SECTORS - io.first : RUN_SIZE / io.length;
        io.bytes = MIN(bytes, most * io.capacity - io.skip);
        io.count = howmany(io.skip + io.bytes, io.capacity);
        return io;
}

static struct tweak_params tweak_of(const struct file_lock *lock, uint64_t sector)
{
        return (struct tweak_params){ .keys = lock->file->keys,
                                      .kind = KIND_SECTOR,
                                      .nonce = lock->state.nonce,
                                      .number = sector };
}

static int fetch(const struct file_lock *lock, uint64_t first, uint8_t *buffer, size_t length)
{
        if (lock->state.header == HEADER_DAMAGED)
                return ERR_DAMAGED;
        ssize_t got =
                guarded_read(lock->file, buffer, length, sector_offset(lock->settings, first));
        if (got < 0)
                return (int)got;
        return (size_t)got == length ? 0 : ERR_DAMAGED;
}

/* Deciphers, in place, sectors that are not holes. */
static int open_stored(const struct file_lock *lock, uint64_t first, size_t count, uint8_t *sectors)
{
        if (lock->state.header != HEADER_VALID)
                return ERR_DAMAGED;

        size_t length = sector_length(lock->settings, first);
        struct tweak_params tweak = tweak_of(lock, first);
        decipher(&tweak, sectors, sectors, length, count);
        for (size_t i = 0; lock->settings->integrity && i < count; i++)
                if (!seal_intact(sectors + i * length, length))
                        return ERR_DAMAGED;
        return 0;
}

/* Deciphers sectors in place, in batches as long as the holes between them allow. */
static int open_sectors(const struct file_lock *lock, uint64_t first, size_t count,
                        uint8_t *sectors)
{
        size_t length = sector_length(lock->settings, first);
        for (size_t i = 0; i < count; i++) {
                size_t begin = i;
                while (i < count && !is_blank(sectors + i * length, length))
                        i++;
                if (i == begin)
                        continue;
                int err = open_stored(lock, first + begin, i - begin, sectors + begin * length);
                if (err)
                        return err;
        }
        return 0;
}

int sector_read(const struct file_lock *lock, uint64_t sector, uint8_t *buffer)
{
        size_t length = sector_length(lock->settings, sector);
        int err = fetch(lock, sector, buffer, length);
        if (err)
                return err;
        return is_blank(buffer, length) ? 1 : open_stored(lock, sector, 1, buffer);
}

/* Whether the wanted bytes are the run's sectors exactly, so that they need no copying. */
static bool is_exact(const struct sector_io *io)
{
        return io->bytes == io->count * io->length;
}

/* The wanted bytes of one sector of a run. */
struct piece {
        size_t in_scratch, in_data, bytes;
};

static struct piece piece_of(const struct sector_io *io, size_t i)
{
        size_t begin = MAX(i * io->capacity, io->skip);
        size_t end = MIN((i + 1) * io->capacity, io->skip + io->bytes);
        return (struct piece){ .in_scratch = i * io->length + (begin - i * io->capacity),
                               .in_data = begin - io->skip,
                               .bytes = end - begin };
}

static int open_run(const struct file_lock *lock, const struct sector_io *io, uint8_t *sectors,
                    uint8_t *out)
{
        int err = open_sectors(lock, io->first, io->count, sectors);
        for (size_t i = 0; !err && sectors != out && i < io->count; i++) {
                struct piece piece = piece_of(io, i);
                memcpy(out + piece.in_data, sectors + piece.in_scratch, piece.bytes);
        }
        return err;
}

int sector_io_read(const struct file_lock *lock, const struct sector_io *io, uint8_t *out)
{
        uint8_t *sectors = is_exact(io) ? out : lock->scratch;
        int err = fetch(lock, io->first, sectors, io->count * io->length);
        return err ? err : open_run(lock, io, sectors, out);
}

bool sector_io_read_file(struct file_lock *lock, off_t backing_size, uint8_t *out)
{
        /* The byte more shows that the file has not grown. */
        uint8_t *image = lock->scratch;
        if (pread(lock->file->fd, image, (size_t)backing_size + 1, 0) != backing_size ||
            (lock->state.header = header_decode(lock->file->keys, image, lock->state.nonce)) !=
                    HEADER_VALID)
                return false;

        size_t size = (size_t)content_size_of(lock->settings, backing_size);
        for (size_t done = 0; done < size;) {
                struct sector_io io = sector_io_of(lock->settings, (off_t)done, size - done);
                if (open_run(lock, &io, image + sector_offset(lock->settings, io.first),
                             out + done) < 0)
                        return false;
                done += io.bytes;
        }
        return true;
}

/* Fills sector i of the run with what a write leaves of it: old content, then zeros. */
static int keep_rest(const struct file_lock *lock, const struct sector_io *io, size_t i)
{
        uint8_t *sector = lock->scratch + i * io->length;
        off_t start = sector_start(lock->settings, io->first + i);
        off_t old_end = MIN(lock->state.size, start + (off_t)io->capacity);

        size_t kept = 0;
        if (old_end > start && (io->offset > start || io->offset + (off_t)io->bytes < old_end)) {
                int err = sector_read(lock, io->first + i, sector);
                if (err < 0)
                        return err;
                kept = (size_t)(old_end - start);
        }
        memset(sector + kept, 0, io->capacity - kept);
        return 0;
}

static int assemble(const struct file_lock *lock, const struct sector_io *io, const uint8_t *data)
{
        for (size_t i = 0; i < io->count; i++) {
                struct piece piece = piece_of(io, i);
                int err = piece.bytes < io->capacity ? keep_rest(lock, io, i) : 0;
                if (err)
                        return err;
                if (data)
                        memcpy(lock->scratch + piece.in_scratch, data + piece.in_data, piece.bytes);
                else
                        memset(lock->scratch + piece.in_scratch, 0, piece.bytes);
        }
        return 0;
}

int sector_io_encipher(const struct file_lock *lock, const struct sector_io *io,
                       const uint8_t *data)
{
        if (!data || !is_exact(io)) {
                int err = assemble(lock, io, data);
                if (err)
                        return err;
                data = lock->scratch;
        }

        struct tweak_params tweak = tweak_of(lock, io->first);
        if (lock->settings->integrity) {
                uint8_t random[RUN_SIZE / HEAD_SECTOR_SIZE * SEAL_RANDOM];
                randombytes_buf(random, io->count * SEAL_RANDOM);
                seal(&tweak, lock->scratch, io->length, io->count, random);
        } else {
                encipher(&tweak, lock->scratch, data, io->length, io->count);
        }
        return 0;
}

/* A write that failed within a sector has torn it. If it was a hole, it can be one again. */
static void repair_torn_hole(const struct file_lock *lock, const struct sector_io *io,
                             size_t written)
{
        size_t torn = written % io->length;
        if (torn == 0 || written >= io->count * io->length)
                return;

        uint8_t *sector = lock->scratch;
        off_t offset = sector_offset(lock->settings, io->first + written / io->length);
        if (sys_read(lock->file->fd, sector, io->length, offset) == (ssize_t)io->length &&
            is_blank(sector + torn, io->length - torn)) {
                memset(sector, 0, torn);
                backing_write(lock->file, sector, torn, offset);
        }
}

int sector_io_store(const struct file_lock *lock, const struct sector_io *io, size_t before,
                    size_t after)
{
        size_t written;
        int err =
                guarded_write(lock, lock->scratch - before, before + io->count * io->length + after,
                              sector_offset(lock->settings, io->first) - (off_t)before, &written);
        if (err && written > before)
                repair_torn_hole(lock, io, written - before);
        return err;
}
