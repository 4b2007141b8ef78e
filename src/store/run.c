#include "store/run.h"

#include "store/backing.h"
#include "store/scratch.h"
#include "store/seal.h"

#include <string.h>
#include <sys/param.h>

struct run run_of(const struct settings *settings, off_t offset, size_t bytes)
{
        struct run run = { .first = sector_at(settings, offset), .offset = offset };
        run.length = sector_length(settings, run.first);
        run.capacity = sector_capacity(settings, run.first);
        run.skip = (size_t)(offset - sector_start(settings, run.first));

        size_t most = run.first < HEAD_SECTORS ? HEAD_SECTORS - run.first : RUN_SIZE / run.length;
        run.bytes = MIN(bytes, most * run.capacity - run.skip);
        run.count = howmany(run.skip + run.bytes, run.capacity);
        return run;
}

static struct place place_of(const struct hold *hold, uint64_t sector)
{
        return (struct place){ .keys = hold->file->keys,
                               .kind = KIND_SECTOR,
                               .nonce = hold->state.nonce,
                               .number = sector };
}

static int fetch(const struct hold *hold, uint64_t first, uint8_t *buffer, size_t length)
{
        if (hold->state.header == HEADER_DAMAGED)
                return -EBADMSG;
        ssize_t got =
                backing_read(hold->file->fd, buffer, length, sector_offset(hold->settings, first));
        if (got < 0)
                return (int)got;
        return (size_t)got == length ? 0 : -EIO;
}

/* Deciphers, in place, sectors that are not holes. */
static int open_stored(const struct hold *hold, uint64_t first, size_t count, uint8_t *sectors)
{
        if (hold->state.header != HEADER_VALID)
                return -EBADMSG;

        size_t length = sector_length(hold->settings, first);
        struct place place = place_of(hold, first);
        decipher(&place, sectors, sectors, length, count);
        for (size_t i = 0; hold->settings->integrity && i < count; i++)
                if (!seal_intact(sectors + i * length, length))
                        return -EBADMSG;
        return 0;
}

/* Deciphers sectors in place, in batches as long as the holes between them allow. */
static int open_sectors(const struct hold *hold, uint64_t first, size_t count, uint8_t *sectors)
{
        size_t length = sector_length(hold->settings, first);
        for (size_t i = 0; i < count; i++) {
                size_t begin = i;
                while (i < count && !is_blank(sectors + i * length, length))
                        i++;
                if (i == begin)
                        continue;
                int err = open_stored(hold, first + begin, i - begin, sectors + begin * length);
                if (err)
                        return err;
        }
        return 0;
}

int sector_read(const struct hold *hold, uint64_t sector, uint8_t *buffer)
{
        size_t length = sector_length(hold->settings, sector);
        int err = fetch(hold, sector, buffer, length);
        if (err)
                return err;
        return is_blank(buffer, length) ? 1 : open_stored(hold, sector, 1, buffer);
}

/* Whether the wanted bytes are the run's sectors exactly, so that they need no copying. */
static bool is_exact(const struct run *run)
{
        return run->bytes == run->count * run->length;
}

/* The wanted bytes of one sector of a run. */
struct piece {
        size_t in_scratch, in_data, bytes;
};

static struct piece piece_of(const struct run *run, size_t i)
{
        size_t begin = MAX(i * run->capacity, run->skip);
        size_t end = MIN((i + 1) * run->capacity, run->skip + run->bytes);
        return (struct piece){ .in_scratch = i * run->length + (begin - i * run->capacity),
                               .in_data = begin - run->skip,
                               .bytes = end - begin };
}

int run_read(const struct hold *hold, const struct run *run, uint8_t *out)
{
        uint8_t *sectors = is_exact(run) ? out : hold->scratch;
        int err = fetch(hold, run->first, sectors, run->count * run->length);
        if (!err)
                err = open_sectors(hold, run->first, run->count, sectors);
        if (err)
                return err == -EBADMSG ? -EIO : err;

        for (size_t i = 0; !is_exact(run) && i < run->count; i++) {
                struct piece piece = piece_of(run, i);
                memcpy(out + piece.in_data, sectors + piece.in_scratch, piece.bytes);
        }
        return 0;
}

/* Fills sector i of the run with what a write leaves of it: old content, then zeros. */
static int keep_rest(const struct hold *hold, const struct run *run, size_t i)
{
        uint8_t *sector = hold->scratch + i * run->length;
        off_t start = sector_start(hold->settings, run->first + i);
        off_t old_end = MIN(hold->state.size, start + (off_t)run->capacity);

        size_t kept = 0;
        if (old_end > start && (run->offset > start || run->offset + (off_t)run->bytes < old_end)) {
                int err = sector_read(hold, run->first + i, sector);
                if (err < 0)
                        return err;
                kept = (size_t)(old_end - start);
        }
        memset(sector + kept, 0, run->capacity - kept);
        return 0;
}

static int assemble(const struct hold *hold, const struct run *run, const uint8_t *data)
{
        for (size_t i = 0; i < run->count; i++) {
                struct piece piece = piece_of(run, i);
                int err = piece.bytes < run->capacity ? keep_rest(hold, run, i) : 0;
                if (err)
                        return err;
                if (data)
                        memcpy(hold->scratch + piece.in_scratch, data + piece.in_data, piece.bytes);
                else
                        memset(hold->scratch + piece.in_scratch, 0, piece.bytes);
        }
        return 0;
}

int run_encipher(const struct hold *hold, const struct run *run, const uint8_t *data)
{
        if (!data || !is_exact(run)) {
                int err = assemble(hold, run, data);
                if (err)
                        return err;
                data = hold->scratch;
        }

        struct place place = place_of(hold, run->first);
        if (hold->settings->integrity)
                seal(&place, hold->scratch, run->length, run->count);
        else
                encipher(&place, hold->scratch, data, run->length, run->count);
        return 0;
}

/* A write that failed within a sector has torn it. If it was a hole, it can be one again. */
static void mend_torn_hole(const struct hold *hold, const struct run *run, size_t written)
{
        size_t torn = written % run->length;
        if (torn == 0 || written >= run->count * run->length)
                return;

        uint8_t *sector = hold->scratch;
        off_t offset = sector_offset(hold->settings, run->first + written / run->length);
        if (backing_read(hold->file->fd, sector, run->length, offset) == (ssize_t)run->length &&
            is_blank(sector + torn, run->length - torn)) {
                memset(sector, 0, torn);
                backing_write(hold->file->fd, sector, torn, offset, NULL);
        }
}

int run_store(const struct hold *hold, const struct run *run, size_t before, size_t after)
{
        size_t written;
        int err = backing_write(
                hold->file->fd, hold->scratch - before, before + run->count * run->length + after,
                sector_offset(hold->settings, run->first) - (off_t)before, &written);
        if (err && written > before)
                mend_torn_hole(hold, run, written - before);
        return err;
}
