/* The steps of online_job.h that build a replica. */
#include "store/online_job.h"

#include "store/damage.h"
#include "store/holes.h"
#include "store/rekey.h"
#include "store/replica.h"
#include "store/stored_entry.h"
#include "store/stream.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t online_job_limit(const struct store *store)
{
        return store->table->fds.limit / 16 + 1;
}

ssize_t online_list_nameless(struct store *store, struct inode ***inodes)
{
        const struct inode_table *table = store->table;
        table_lock(store);
        size_t all = table->has_made_linkable ? table->numbers.count : 0, count = 0;
        struct inode **list = *inodes = (struct inode **)calloc(all + 1, sizeof(struct inode *));
        if (list && all)
                hash_list(&table->numbers, (void **)list);
        for (size_t i = 0; list && i < all; i++) {
                if (list[i]->is_linkable && list[i]->opens > 0 &&
                    list[i]->keys == store->ring.present) {
                        list[i]->references++;
                        list[count++] = list[i];
                }
        }
        table_unlock(store);
        return list ? (ssize_t)count : -ENOMEM;
}

static int blame_old(struct online_job *job, int err)
{
        struct rekey_job verdict = { 0 };
        rekey_blame_old(&verdict, err);
        job->obstacle = verdict.obstacle;
        return err;
}

static int judge_old(struct online_job *job, char target[PATH_MAX])
{
        struct verdict verdict = { 0 };
        int err = S_ISLNK(job->st.st_mode) ? inode_read_link(job->old, target)
                                           : file_judge(&job->replica->old->file, &verdict);
        job->is_abrupt = verdict.is_abrupt;
        job->obstacle = verdict.damage;
        return verdict.damage ? ERR_DAMAGED : blame_old(job, err);
}

static int make_replica(struct backing_fd *dir, struct online_job *job, const char *target)
{
        struct stored_name stored = { .keys = dir->inode->store->ring.target };
        struct file *file = NULL;
        struct inode *inode;
        struct stat st;
        const struct recipe recipe = { .target = target,
                                       .mode = S_IFREG | S_IRUSR | S_IWUSR,
                                       .file = &file };
        table_lock(job->old->store);
        job->was_nameless = job->old->is_linkable;
        table_unlock(job->old->store);
        if (!job->was_nameless)
                staging_name(stored.entry, "", job->number);
        int err = stored_make(dir, &stored, &recipe, &inode, &st);
        job->replica->new = (struct backing_fd *)file;
        if (!err && target && (err = backing_get(inode, ACCESS_PATH, &job->replica->new))) {
                job->replica->new = NULL;
                inode_unref(inode);
        }
        return err;
}

int online_prepare(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        char target[PATH_MAX] = "";
        bool is_link = S_ISLNK(job->old->type);
        job->number = ++staging->last_name;
        int err =
                job->old->keys == r->store->ring.present ? inode_stat(job->old, &job->st) : -ESTALE;
        if (err || (err = replica_new(job->old, is_link ? ACCESS_PATH : ACCESS_READ,
                                      job->st.st_atim, &job->replica)))
                return blame_old(job, err);
        if (!(err = judge_old(job, target)))
                err = WITH_BACKING(staging->dir,
                                   make_replica(backing, job, is_link ? target : NULL));
        sodium_memzero(target, strlen(target));
        return err;
}

int online_attach(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        (void)r, (void)staging;
        if (S_ISREG(job->old->type))
                job->replica->old->replica = job->replica;
        return 0;
}

/* Needs the replica's lock. Gives the range that ends about limit bytes into the next data. Returns
 * 0 if there is none. */
static int next_piece(struct online_job *job, const struct stream *stream, off_t limit,
                      struct extent *piece)
{
        struct extent data = { piece->begin, stream->size };
        int found = stream->size <= SMALL_FILE ? piece->begin < stream->size
                                               : file_next_data(stream->from, data, &data);
        piece->end = MIN(page_break_at_or_after(&stream->to->keys->settings, data.begin + limit),
                         MIN(stream->size, piece->end));
        return found < 0 ? blame_old(job, found) : found;
}

static off_t work_on_piece(const struct rekey *r, struct online_job *job, struct extent range,
                           off_t limit, bool compares)
{
        struct replica *replica = job->replica;
        struct stream stream = { &replica->old->file,
                                 &replica->new->file,
                                 file_size(&replica->old->file),
                                 job->is_spread ? r->pool : NULL,
                                 r->reporter,
                                 .counts = COUNT_HALF };
        if (replica->err || stream.size < 0)
                return replica->err ? replica->err : blame_old(job, (int)stream.size);

        struct extent piece = range;
        int err = !compares && range.begin == 0 && stream.size > SMALL_FILE
                          ? file_truncate(stream.to, stream.size)
                          : 0;
        int found = err ? err : next_piece(job, &stream, limit, &piece);
        if (found > 0)
                err = compares ? stream_compare(&stream, piece)
                               : error_in(stream_copy(&stream, piece, UINT64_MAX));
        job->counted += stream.counted;
        if (err || found < 0)
                return stream.source_failed ? blame_old(job, err) : err ? err : found;
        if (found && piece.end < stream.size)
                return piece.end;
        return compares && file_size(stream.to) != stream.size ? ERR_MISMATCH : ONLINE_END;
}

/* The attributes are copied again at the switch. This earlier copy is what a crash would leave. */
off_t online_copy(const struct rekey *r, struct online_job *job, off_t from, off_t limit)
{
        replica_lock(job->replica);
        off_t next =
                S_ISLNK(job->old->type)
                        ? ONLINE_END
                        : work_on_piece(r, job, (struct extent){ from, ONLINE_END }, limit, false);
        job->replica->front = MAX(job->replica->front, next);
        int err = next == ONLINE_END ? replica_copy_attrs(job->replica) : 0;
        replica_unlock(job->replica);
        if (err == -EPERM)
                job->obstacle = "only root can give its converted copy the same owner";

        /* A program may have been changing an attribute. */
        if (err == ERR_MISMATCH)
                err = 0;
        if (!err && next == ONLINE_END && r->store->fs.sync_each && S_ISREG(job->old->type))
                err = sys_sync(job->replica->new->fd);
        return err ? err : next;
}

static int compare_targets(struct online_job *job)
{
        char old[PATH_MAX] = "", new[PATH_MAX] = "";
        int err = inode_read_link(job->old, old);
        if (!err && !(err = inode_read_link(job->replica->new->inode, new)) &&
            sodium_memcmp(old, new, strlen(old) + 1) != 0)
                err = ERR_MISMATCH;
        sodium_memzero(old, sizeof(old));
        sodium_memzero(new, sizeof(new));
        return err;
}

off_t online_compare(const struct rekey *r, struct online_job *job, struct extent range,
                     off_t limit)
{
        off_t from = range.begin;
        struct replica *replica = job->replica;
        if (S_ISLNK(job->old->type)) {
                int err = compare_targets(job);
                return err ? err : ONLINE_END;
        }
        if (from == replica->old->file.moved && job->st.st_size >= READ_BACK_FROM_DISK)
                posix_fadvise(replica->new->fd, 0, 0, POSIX_FADV_DONTNEED);
        replica_lock(replica);
        if (from == replica->old->file.moved)
                file_reload(&replica->new->file);
        off_t next = work_on_piece(r, job, range, limit, true);
        replica_unlock(replica);
        return next;
}

int online_sync_replica(struct online_job *job)
{
        return if_supported(file_sync(&job->replica->new->file, false));
}
