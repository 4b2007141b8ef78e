#include "store/online_split.h"

#include "store/holes.h"
#include "store/old_names.h"
#include "store/outside.h"
#include "store/rekey_split.h"
#include "store/replica.h"
#include "store/saved_times.h"
#include "store/split_file.h"
#include "store/stream.h"
#include "volume/migration_lock.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

/* What is moved back in one pause. */
#define RETREAT_PIECE ((uint64_t)512 << 10)

/* Makes both forms durable, and then the boundary between them. */
static int save_boundary(struct staging *staging, struct replica *replica, off_t boundary)
{
        struct file *old = &replica->old->file, *part = &replica->new->file;
        replica_lock(replica);
        off_t size = file_size(old);
        struct canaries canaries = canaries_choose(old, part, boundary);
        pthread_mutex_lock(&staging->journal->lock);
        staging->next_canaries = canaries;
        pthread_mutex_unlock(&staging->journal->lock);
        replica_unlock(replica);

        int err = if_supported(file_sync(old, false));
        if (err || (err = if_supported(file_sync(part, true))))
                return err;

        struct part_record *record = &staging->journal->part;
        pthread_mutex_lock(&staging->journal->lock);
        record->boundary = boundary;
        record->size = MAX(size, MAX(boundary, 1));
        record->canaries = staging->next_canaries;
        err = journal_save(staging->journal);
        pthread_mutex_unlock(&staging->journal->lock);
        return err;
}

/* Returns how many names the file has, or -1 unless we know them all. */
static ssize_t count_known_names(const struct online_job *job)
{
        ssize_t count = old_names_count(job->old);
        return count >= 0 && count == rekey_count_links(job->old) ? count : -1;
}

/* In a pause. Returns the size, or 0 if the file cannot be split. */
static off_t make_record(struct staging *staging, struct online_job *job)
{
        struct replica *replica = job->replica;
        struct part_record record = { 0 };
        ssize_t names = count_known_names(job);
        int err = names < 0 ? 0
                            : rekey_split_describe(staging->journal, &replica->old->file,
                                                   &replica->new->file, &record);
        if (err || record.size == 0)
                return err;
        record.inode = job->old->ino;
        record.links = (uint64_t)names; /* 0 if a program has deleted it since the job began */
        staging->journal->part = record;
        replica->staging = staging;
        job->is_split = true;
        staging->store->table->split = job->old;
        return record.size;
}

static int move_to_root(struct backing_fd *root, struct staging *staging,
                        const struct online_job *job)
{
        struct stored_name staged = { 0 }, part = { .entry = PART_FILE };
        staging_name(staged.entry, "", job->number);
        staging_touch(staging, root->inode);
        return WITH_BACKING(staging->dir, stored_rename(backing, &staged, root, &part, 0));
}

/* The record comes before the part file has its name, so a part file without one is damage. */
int online_split_begin(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        int err = backing_reopen(job->replica->old, ACCESS_WRITE);
        if (err)
                return err;
        staging_pause(staging);
        off_t size = make_record(staging, job);
        staging_resume(staging);
        if (size <= 0)
                return (int)size;

        if ((err = save_boundary(staging, job->replica, 0)))
                return err;
        staging_pause_for(staging, r->store->root);
        err = WITH_BACKING(r->store->root, move_to_root(backing, staging, job));
        staging_resume(staging);
        return err ? err : staging_sync(staging, false);
}

bool online_split_is_pending(const struct staging *staging)
{
        return staging->journal->part.size > 0 || !sys_is_absent(staging->store->fd, PART_FILE);
}

bool online_split_is_likely(const struct staging *staging, const struct stat *st)
{
        return st->st_size == staging->journal->part.size ||
               st->st_ino == staging->journal->part.inode;
}

static int get_part(struct store *store, struct backing_fd **part)
{
        struct inode *inode;
        int err = rekey_split_find_part(store, &inode);
        if (err || (err = backing_get(inode, ACCESS_WRITE, part)))
                inode_unref(inode);
        return err;
}

int online_split_begin_search(struct staging *staging, const struct volume *volume)
{
        struct store *store = staging->store;
        struct stat st;
        const struct part_record *record = &staging->journal->part;
        split_file_close(store);
        if (record->size == 0)
                return sys_is_absent(store->fd, PART_FILE) ? 0 : ERR_BAD_JOURNAL;

        int fd = sys_open(store->fd, PART_FILE, O_PATH);
        if (fd == -ENOENT && record->links == 0)
                return 0;

        /* The part file may have its true mode, and may be the file itself by now. */
        bool is_closed = fd >= 0 && sys_stat(fd, "", &st) == 0 && S_ISREG(st.st_mode) &&
                         !(st.st_mode & S_IRUSR);
        if (is_closed)
                sys_chmod(fd, (st.st_mode & ALLPERMS) | S_IRUSR);
        int err = split_file_open(store, volume);
        if (is_closed)
                sys_chmod(fd, st.st_mode & ALLPERMS);
        if (fd >= 0)
                close(fd);
        if (err)
                return err;

        /* Without its file a part file is needless, but only the search tells that it is gone. */
        bool is_sound = fd >= 0 && split_file_is_accounted_for(store->split);
        return record->boundary == 0            ? SEARCH_LIKELY
               : is_sound || record->links == 0 ? SEARCH_ALL
                                                : ERR_BAD_JOURNAL;
}

int online_split_has_moved(struct inode *inode)
{
        off_t moved = WITH_FILE(inode, false, file->moved);
        return moved == ERR_DAMAGED ? ERR_BAD_JOURNAL : (int)MIN(moved, 1);
}

int online_split_end_search(struct staging *staging, bool was_found)
{
        struct part_record *record = &staging->journal->part;
        split_file_close(staging->store);
        if (was_found)
                return 0;

        /* No replica will see to them when a program changes the file. */
        record->canaries = (struct canaries){ 0 };
        return record->boundary == 0 || record->links == 0 ? 0 : ERR_BAD_JOURNAL;
}

int online_split_resume(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        staging_recover_times(staging, job->old);
        int err = inode_stat(job->old, &job->st);
        if (err || (err = replica_new(job->old, ACCESS_WRITE, job->st.st_atim, &job->replica)))
                return err;
        struct replica *replica = job->replica;
        if ((err = get_part(r->store, &replica->new))) {
                replica->new = NULL;
                return err;
        }
        replica->staging = staging;
        replica->old->replica = replica;
        job->is_split = true;
        r->store->table->split = job->old;
        staging->journal->part.inode = job->old->ino;
        file_set_moved(&replica->old->file, staging->journal->part.boundary, &replica->new->file);

        /* This may fail on a full disk. The mount must start anyway, so that files can be
         * deleted. */
        online_split_restart(job);
        return 0;
}

/* A server's link count of 0 is believed only if we know of no name either. */
static bool is_needed(const struct online_job *job)
{
        const struct inode *old = job->old;
        table_lock(old->store);
        bool is_in_use = old->opens > 0 || (old->store->fs.remote && !LIST_EMPTY(&old->links));
        table_unlock(old->store);
        return job->replica->old->file.moved > 0 && (is_in_use || rekey_count_links(job->old) != 0);
}

off_t online_split_restart(struct online_job *job)
{
        struct replica *replica = job->replica;
        replica_lock(replica);
        bool needed = is_needed(job);
        off_t boundary = replica->old->file.moved,
              size = needed ? file_size(&replica->old->file) : -ESTALE;
        int err = size < 0 ? (int)size : file_truncate(&replica->new->file, size);
        replica->front = ONLINE_END;
        if (!err && !lock_has_reader(replica->new->fd) &&
            !(err = file_give_back(&replica->new->file, boundary, size)))
                replica->front = boundary;

        /* The caller takes -ESTALE to mean that the part file is not needed, so a server's ESTALE
         * must not be passed on. */
        if (needed && err == -ESTALE)
                err = -EIO;
        replica->err = err;
        replica_unlock(replica);
        return err ? err : boundary;
}

/* These two surround our own changes to the old form, which programs must not see as a change of
 * the file. Both need a pause. */
static int begin_quiet_change(struct backing_fd *old, struct stat *before)
{
        int err = sys_stat(old->fd, "", before);
        return err ? err : outside_begin_change(old, false);
}

static void end_quiet_change(struct backing_fd *old, const struct stat *before)
{
        if (before->st_mode & (S_ISUID | S_ISGID))
                sys_chmod(old->fd, before->st_mode & ALLPERMS);
        sys_set_times(old->fd, TIMES_OF(before));
        outside_end_change(old, false);
}

/* A snapshot may have taken a link to the file, and then keeps its blocks. */
static int punch_old(struct online_job *job, off_t boundary)
{
        struct backing_fd *old = job->replica->old;
        const struct settings *layout = &old->file.keys->settings;
        struct stat st;
        if (count_known_names(job) < 0 || lock_has_reader(old->fd))
                return 0;
        int err = begin_quiet_change(old, &st);
        if (err)
                return err;
        off_t size = file_size(&old->file);
        err = file_give_back(&old->file, page_break_at_or_after(layout, 1),
                             page_break_at_or_before(layout, MAX(MIN(boundary, size), 0)));
        end_quiet_change(old, &st);
        return err;
}

/* After a failed save, the boundary that programs go by is ahead of the one on the disk. */
int online_split_punch(struct staging *staging, struct online_job *job)
{
        const struct journal *journal = staging->journal;
        staging_pause_for(staging, job->old);
        int err = !is_needed(job)     ? -ESTALE
                  : journal->is_sound ? punch_old(job, journal->part.boundary)
                                      : 0;
        staging_resume(staging);
        return err;
}

/* Programs hear of the replica's failures before the journal relies on it. */
int online_split_advance(struct staging *staging, struct online_job *job, off_t boundary)
{
        struct replica *replica = job->replica;
        replica_lock(replica);
        int err = replica->err;
        if (!err)
                file_set_moved(&replica->old->file, boundary, &replica->new->file);
        replica_unlock(replica);
        if (err || (err = save_boundary(staging, replica, boundary)))
                return err;
        return online_split_punch(staging, job);
}

/* In a pause. Returns how far it came. What the old form has already is not written, since a power
 * cut may tear a page that is. */
static off_t restore_piece(const struct rekey *r, struct replica *replica, struct extent range)
{
        struct stat st;
        struct stream stream = { &replica->new->file, &replica->old->file,
                                 file_size(&replica->old->file), .reporter = r->reporter };
        range.end = MIN(MIN(range.end, replica->old->file.moved), stream.size);

        /* The first page has the header, and the last has bytes that are nowhere else. */
        const struct settings *layout = &replica->old->file.keys->settings;
        off_t first = page_break_at_or_after(layout, 1),
              last = page_break_at_or_before(layout, MAX(range.end, 0));
        bool is_edge = range.begin < first || range.begin >= last;
        range.end = MIN(range.end, range.begin < first ? first : is_edge ? range.end : last);
        if (range.begin >= range.end)
                return stream.size < 0 ? stream.size : ONLINE_END;

        /* Compare through a second struct file, as the inode's would read these bytes from the
         * replica. */
        struct file bare;
        file_init(&bare, r->store, replica->old->file.keys, replica->old->fd);
        struct stream check = stream;
        check.to = &bare;
        if (is_edge && stream_compare(&check, range) == 0)
                return range.end;

        int err = begin_quiet_change(replica->old, &st);
        if (err)
                return err;
        range.end = stream_copy(&stream, range, RETREAT_PIECE);
        end_quiet_change(replica->old, &st);
        if (range.end < 0)
                return range.end;
        file_reload(&bare);
        stream.to = &bare;
        err = stream_compare(&stream, range);
        return err ? err : range.end;
}

off_t online_split_retreat(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        struct replica *replica = job->replica;
        off_t top = online_split_restart(job);
        if (top < 0)
                return top == -ESTALE ? 0 : top;

        off_t lower = rekey_split_boundary_before(r, &replica->new->file, top);
        off_t at = page_break_at_or_before(&replica->old->file.keys->settings, lower);
        while (at >= 0 && at != ONLINE_END) {
                staging_pause_for(staging, job->old);
                at = restore_piece(r, replica, (struct extent){ at, top });
                staging_resume(staging);
        }
        int err = at < 0 ? (int)at : save_boundary(staging, replica, lower);
        if (err)
                return err;
        replica_lock(replica);
        lower = MIN(lower, replica->old->file.moved);
        file_set_moved(&replica->old->file, lower, &replica->new->file);
        replica_unlock(replica);
        return lower;
}

void online_split_suspend(struct online_job *job)
{
        if (!job->replica || job->is_released)
                return;
        job->old->store->table->split = NULL;
        job->replica->old->replica = NULL;
        file_set_moved(&job->replica->old->file, job->replica->old->file.moved ? -ESTALE : 0, NULL);
}

/* Whatever has made the part file needless has to be durable first. */
int online_split_end(struct staging *staging, struct online_job *job)
{
        struct store *store = staging->store;
        int err = staging_sync(staging, true);
        if (err)
                return err;

        /* The canaries lose their replica. On a full disk this may fail until the part file has
         * gone.
         */
        staging_doubt_split(staging);

        staging_pause_for(staging, store->root);
        staging_touch(staging, store->root);
        if (!(err = stored_unlink(store->root, PART_FILE)) && job) {
                online_split_suspend(job);
                job->old->hidden_links = 0;
        }
        staging_resume(staging);
        if (err || (err = staging_sync(staging, false)))
                return err;
        pthread_mutex_lock(&staging->journal->lock);
        staging->journal->part = (struct part_record){ 0 };
        pthread_mutex_unlock(&staging->journal->lock);

        /* The file's saved times hold a reference, and with it the space of one that is deleted. */
        return saved_times_drop(staging->journal, &staging->unsynced);
}
