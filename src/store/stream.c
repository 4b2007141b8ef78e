#include "store/stream.h"

#include "store/file_lock.h"
#include "store/holes.h"
#include "store/scratch.h"
#include "util/error.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>

#define PIECES_PER_ROUND 32

/* Pieces that are worked on side by side. */
struct round {
        struct stream *stream;
        bool comparing;
        size_t count;
        struct piece {
                struct extent range;
                int err;
                bool source_failed;
        } pieces[PIECES_PER_ROUND];
};

static const struct settings *layout_of(const struct stream *stream)
{
        return &(stream->to->keys ? stream->to : stream->from)->keys->settings;
}

static int find_data(struct stream *stream, off_t position)
{
        struct extent rest = { position, stream->size };
        if (stream->size <= SMALL_FILE)
                stream->data = rest;
        if (position < stream->data.end && position >= stream->data.begin)
                return 1;

        int found = file_next_data(stream->from, rest, &stream->data);
        if (found != 1)
                stream->data = (struct extent){ 0 };
        stream->source_failed = found < 0;
        stream->failed_at = position;
        return found;
}

/* Takes pieces from the front of the range, until they hold limit bytes. Returns how many do. */
static off_t gather(struct round *round, struct extent *range, uint64_t limit)
{
        struct stream *stream = round->stream;
        const struct settings *layout = layout_of(stream);
        off_t bytes = 0;
        round->count = 0;
        while (range->begin < range->end && round->count < (stream->pool ? PIECES_PER_ROUND : 1) &&
               (uint64_t)bytes < limit) {
                int found = find_data(stream, range->begin);
                if (found < 0)
                        return found;
                if (!found || stream->data.begin >= range->end) {
                        range->begin = range->end;
                        break;
                }

                off_t begin =
                        MAX(range->begin, page_break_at_or_before(layout, stream->data.begin));
                off_t end = MIN(page_break_at_or_before(layout, begin + (off_t)RUN_SIZE),
                                page_break_at_or_after(layout, stream->data.end));
                range->begin = MIN(end, range->end);
                round->pieces[round->count++] = (struct piece){ .range = { begin, range->begin } };
                bytes += range->begin - begin;
        }
        return bytes;
}

/* sodium_memcmp takes a byte at a time, which would cost more than the cipher. */
static bool differ(const uint8_t *a, const uint8_t *b, size_t length)
{
        typedef uint64_t chunk __attribute__((vector_size(16)));
        chunk bits = { 0 };
        size_t at = 0;
        for (; at + sizeof(chunk) <= length; at += sizeof(chunk)) {
                chunk x, y;
                memcpy(&x, a + at, sizeof(x));
                memcpy(&y, b + at, sizeof(y));
                bits |= x ^ y;
        }
        return (bits[0] | bits[1] | (uint64_t)sodium_memcmp(a + at, b + at, length - at)) != 0;
}

static int work_on(const struct round *round, struct piece *piece)
{
        const struct stream *stream = round->stream;
        uint8_t *source = scratch(SCRATCH_SOURCE);
        uint8_t *copy = round->comparing ? scratch(SCRATCH_COPY) : source;
        if (!source || !copy || stream->reporter->stop)
                return source && copy ? ERR_STOPPED : -ENOMEM;

        off_t offset = piece->range.begin;
        size_t length = (size_t)(piece->range.end - offset);
        ssize_t got = file_read(stream->from, source, length, offset);
        piece->source_failed = got != (ssize_t)length;
        if (piece->source_failed)
                return got < 0 ? (int)got : ERR_SHRANK;
        if (!round->comparing)
                return file_write(stream->to, source, length, offset);

        got = file_read(stream->to, copy, length, offset);
        if (got < 0 && !is_unreadable(got))
                return (int)got;
        return got != (ssize_t)length || differ(source, copy, length) ? ERR_MISMATCH : 0;
}

static void take_piece(void *context, size_t index)
{
        struct round *round = context;
        round->pieces[index].err = work_on(round, &round->pieces[index]);
}

/* Sets the disk to work on this round while the next is enciphered. The sync that follows reports
 * any error. */
static void write_behind(const struct round *round)
{
        const struct settings *layout = layout_of(round->stream);
        off_t begin = sector_offset(layout, sector_at(layout, round->pieces[0].range.begin));
        off_t end = sector_end(layout,
                               sector_at(layout, round->pieces[round->count - 1].range.end - 1));
        sync_file_range(round->stream->to->fd, begin, end - begin, SYNC_FILE_RANGE_WRITE);
}

static off_t run(struct stream *stream, bool comparing, struct extent range, uint64_t limit)
{
        struct round round = { .stream = stream, .comparing = comparing };
        for (uint64_t done = 0; range.begin < range.end && done < limit;) {
                off_t began = range.begin, bytes = gather(&round, &range, limit - done);
                if (bytes < 0)
                        return bytes;

                pool_for(stream->pool, CIPHER_THREADS, take_piece, &round, round.count, 1);
                for (const struct piece *piece = round.pieces; piece < round.pieces + round.count;
                     piece++) {
                        stream->source_failed = piece->source_failed;
                        stream->failed_at = piece->range.begin;
                        if (piece->err)
                                return piece->err;
                }
                if (stream->pool && !comparing && round.count)
                        write_behind(&round);

                /* A copy's total of bytes includes holes, and a migration's does not. */
                uint64_t share = (uint64_t)(stream->counts == COUNT_ALL
                                                    ? range.begin - began
                                                    : (bytes + comparing) / 2 * stream->counts);
                stream->counted += share;
                done += (uint64_t)bytes;
                reporter_advance(stream->reporter, share);
        }
        return range.begin;
}

off_t stream_copy(struct stream *stream, struct extent range, uint64_t limit)
{
        return run(stream, false, range, limit);
}

int stream_copy_all(struct stream *stream)
{
        int err = stream->size > SMALL_FILE ? file_truncate(stream->to, stream->size) : 0;
        off_t reached =
                err ? err : run(stream, false, (struct extent){ 0, stream->size }, UINT64_MAX);
        if (reached <= 0 || stream->data.end > 0)
                return (int)MIN(reached, 0);

        /* The last search found no data, which is also what it finds past the end of the file. */
        off_t size = file_size(stream->from);
        stream->source_failed = size < stream->size;
        return size < 0 ? (int)size : stream->source_failed ? ERR_SHRANK : 0;
}

int stream_compare(struct stream *stream, struct extent range)
{
        off_t reached = run(stream, true, range, UINT64_MAX);
        return (int)MIN(reached, 0);
}
