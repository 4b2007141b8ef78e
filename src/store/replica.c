#include "store/replica.h"

#include "store/change.h"
#include "store/holes.h"
#include "store/inode.h"
#include "store/rekey.h"
#include "store/rekey_xattr.h"
#include "store/saved_times.h"
#include "store/staging.h"
#include "store/xattr.h"
#include "util/clock.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

/* Programs that write to one file from several threads may never all be done. */
#define LONGEST_YIELD_SECONDS 0.02

/* A server or a symlink knows no O_NOATIME, so the time is remembered too. */
static void keep_atime(struct backing_fd *backing, const struct timespec *atime)
{
        pthread_mutex_lock(&backing->lock);
        backing->keeps_atime = atime != NULL;
        if (atime)
                backing->atime = *atime;
        if (backing->inode->store->updates_atime && S_ISREG(backing->inode->type))
                fcntl(backing->fd, F_SETFL, atime ? O_NOATIME : 0);
        pthread_mutex_unlock(&backing->lock);
}

int replica_new(struct inode *old, enum access access, struct timespec atime,
                struct replica **replica)
{
        struct backing_fd *backing;
        int err = backing_get(old, access, &backing);
        if (err)
                return err;
        if (!(*replica = malloc(sizeof(**replica)))) {
                backing_put(backing);
                return -ENOMEM;
        }
        **replica = (struct replica){ .old = backing, .lock = PTHREAD_MUTEX_INITIALIZER };
        keep_atime(backing, &atime);
        return 0;
}

void replica_free(struct replica *replica)
{
        if (!replica)
                return;
        keep_atime(replica->old, NULL);
        backing_put(replica->old);
        if (replica->new) {
                struct inode *new = replica->new->inode;
                backing_put(replica->new);
                inode_unref(new);
        }
        free(replica);
}

void replica_lock(struct replica *replica)
{
        double deadline = clock_seconds() + LONGEST_YIELD_SECONDS;
        while (replica->waiting > 0 && clock_seconds() < deadline)
                sched_yield();
        pthread_mutex_lock(&replica->lock);
}

void replica_unlock(struct replica *replica)
{
        pthread_mutex_unlock(&replica->lock);
}

static void lock_for_program(struct replica *replica)
{
        replica->waiting++;
        pthread_mutex_lock(&replica->lock);
        replica->waiting--;
}

static int remove_one(void *inode, const struct xattr *xattr)
{
        return xattr->is_enciphered ? xattr_remove_under(inode, NULL, xattr->stored) : 0;
}

static int copy_xattrs(struct inode *old, struct inode *new)
{
        ssize_t ours = xattr_list(old, NULL, 0), theirs = xattr_list(new, NULL, 0);
        if (ours == theirs && rekey_xattr_compare(old, new) == 0)
                return 0;
        int err = xattr_visit(new, remove_one, new);
        return err ? err : rekey_xattr_carry(old, new);
}

int replica_copy_attrs(struct replica *replica)
{
        struct inode *old = replica->old->inode, *new = replica->new->inode;
        struct stat st;
        int err = S_ISREG(old->type) ? copy_xattrs(old, new) : 0;

        /* A server sets the time when it gets the data, so that goes first. */
        if (!err && S_ISREG(old->type) && !(err = file_flush(&replica->new->file)))
                file_flush(&replica->old->file);
        if (err || (err = inode_stat(old, &st)))
                return err;
        pthread_mutex_lock(&replica->old->lock);
        st.st_atim = replica->old->atime;
        pthread_mutex_unlock(&replica->old->lock);
        table_lock(old->store);
        if (S_ISREG(old->type) && old->store->mounted && old->mtime_moved)
                st.st_mtim =
                        (struct timespec){ (time_t)old->seen.seconds, (long)old->seen_nanoseconds };
        table_unlock(old->store);

        /* Nothing but us writes to the replica, so its present size and mtime are no change from
         * outside. */
        struct stat now;
        if (sys_stat(replica->new->fd, "", &now) == 0) {
                table_lock(old->store);
                table_see(new, &now);
                new->changed_outside = false;
                table_unlock(old->store);
        }
        return rekey_copy_attrs(new, &st);
}

/* Needs the lock. A program hears of the replica's failure only if the old form lacks those
 * bytes. */
static int judge(struct replica *replica, int err, off_t offset)
{
        if (err && !replica->err)
                replica->err = err;
        return offset < replica->old->file.moved ? err : 0;
}

static bool is_kept_up(const struct replica *replica)
{
        return !replica->err || replica->old->file.moved > 0;
}

int replica_sync(struct backing_fd *old)
{
        struct replica *replica = old->replica;
        if (!replica)
                return 0;
        lock_for_program(replica);
        if (!replica->err)
                judge(replica, replica_copy_attrs(replica), FILE_SIZE_MAX);
        replica_unlock(replica);

        int err = if_supported(file_sync(&replica->new->file, false));
        lock_for_program(replica);
        err = judge(replica, err, 0);
        replica_unlock(replica);
        return err;
}

int replica_give_up(struct inode *inode)
{
        table_lock(inode->store);
        const struct replica *replica = inode->backing ? inode->backing->replica : NULL;
        table_unlock(inode->store);
        return replica && replica->staging ? staging_doubt_split(replica->staging) : 0;
}

static struct replica *begin(struct file *file)
{
        struct replica *replica = ((struct backing_fd *)file)->replica;
        if (replica) {
                saved_times_withdraw(replica->old->inode);
                lock_for_program(replica);
        }
        return replica;
}

/* After a failure nobody knows how much of the old form has changed. */
static int end(struct replica *replica, int err, int replica_err, off_t offset)
{
        if (err)
                judge(replica, -ESTALE, offset);
        replica_err = judge(replica, replica_err, offset);
        replica_unlock(replica);
        return err ? err : replica_err;
}

static off_t length_before_front(const struct replica *replica, off_t offset, off_t length)
{
        return MAX(MIN(length, replica->front - offset), 0);
}

/* After a change that the new form has got only in part. The two forms keep one size. */
static int extend(struct replica *replica, off_t end)
{
        off_t size = file_size(&replica->new->file);
        return size < 0 ? (int)size : size < end ? file_truncate(&replica->new->file, end) : 0;
}

static int repeat_write(struct replica *replica, const void *data, size_t length, off_t offset)
{
        size_t repeated = (size_t)length_before_front(replica, offset, (off_t)length);
        int err = repeated ? file_write(&replica->new->file, data, repeated, offset) : 0;
        return err || repeated == length ? err : extend(replica, offset + (off_t)length);
}

static int repeat_allocate(struct replica *replica, int mode, off_t offset, off_t length)
{
        off_t repeated = length_before_front(replica, offset, length);
        int err = repeated ? file_allocate(&replica->new->file, mode, offset, repeated) : 0;
        return err || mode & FALLOC_FL_KEEP_SIZE ? err : extend(replica, offset + length);
}

/* Space that is reserved for what has moved is of use only in the part file. */
static int allocate_old(struct file *old, int mode, off_t offset, off_t length)
{
        bool only_reserves = !(mode & ~FALLOC_FL_KEEP_SIZE) && offset >= 0 && length > 0;
        off_t skipped =
                only_reserves && old->moved > offset ? MIN(old->moved - offset, length - 1) : 0;
        return file_allocate(old, mode, offset + skipped, length - skipped);
}

int change_write(struct file *file, const void *data, size_t length, off_t offset)
{
        struct replica *replica = begin(file);
        if (!replica)
                return file_write(file, data, length, offset);

        int err = file_write(file, data, length, offset);
        return end(replica, err,
                   !err && is_kept_up(replica) ? repeat_write(replica, data, length, offset) : 0,
                   offset);
}

static int prepare_to_blank(struct replica *replica, off_t offset, off_t length)
{
        if (!replica || !replica->staging || offset < 0)
                return 0;
        struct extent range = { offset, offset + MIN(length, FILE_SIZE_MAX - offset) };
        return staging_spare_canaries(replica->staging, &replica->old->file, range);
}

int change_allocate(struct file *file, int mode, off_t offset, off_t length)
{
        struct replica *replica = begin(file);
        int err = mode & ~FALLOC_FL_KEEP_SIZE ? prepare_to_blank(replica, offset, length) : 0;
        if (!err)
                err = allocate_old(file, mode, offset, length);
        if (!replica)
                return err;
        bool is_refused = err == -EOPNOTSUPP || err == -EINVAL || err == -EFBIG;
        int replica_err =
                !err && is_kept_up(replica) ? repeat_allocate(replica, mode, offset, length) : 0;
        replica_err = end(replica, is_refused ? 0 : err, replica_err, offset);
        return err ? err : replica_err;
}

/* An emptied file gets another nonce, by which the journal no longer knows it. */
static int empty(struct replica *replica, struct file *file)
{
        int err = staging_doubt_split(replica->staging);
        if (err || (err = file_truncate(file, 0)))
                return err;
        file_set_moved(file, 0, NULL);
        replica->err = -ESTALE;
        return 0;
}

/* A crash between the two truncations leaves the replica longer than the old form. The excess is
 * cut off when the split is resumed. */
int change_truncate(struct file *file, off_t size)
{
        struct replica *replica = begin(file);
        if (replica && replica->staging && size == 0)
                return end(replica, empty(replica, file), 0, 0);
        int err = prepare_to_blank(replica, size, FILE_SIZE_MAX);
        if (!err)
                err = file_truncate(file, size);
        return replica ? end(replica, err,
                             !err && is_kept_up(replica) ? file_truncate(&replica->new->file, size)
                                                         : 0,
                             size)
                       : err;
}
