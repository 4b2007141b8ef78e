#include "store/times.h"

#include "store/inode.h"
#include "store/outside.h"
#include "store/saved_times.h"

#include <time.h>

/* Returns the one that was seen before. */
static struct timespec see_mtime(struct inode *inode, struct timespec mtime)
{
        table_lock(inode->store);
        struct timespec before = { (time_t)inode->seen.seconds, (long)inode->seen_nanoseconds };
        inode->seen.seconds = mtime.tv_sec;
        inode->seen_nanoseconds = (uint32_t)mtime.tv_nsec;
        inode->mtime_moved = false;
        table_unlock(inode->store);
        return before;
}

/* Returns 1 if it has read the backing attributes into st. */
static int set_times(struct backing_fd *backing, const struct timespec times[2], struct stat *st)
{
        struct inode *inode = backing->inode;
        int err = outside_begin_change(backing, false);
        if (err)
                return err;

        pthread_mutex_lock(&backing->lock);
        bool sets_mtime = times && times[1].tv_nsec != UTIME_OMIT && !S_ISDIR(inode->type);
        struct timespec before = { 0 };
        if (sets_mtime) {
                struct timespec mtime = times[1];
                if (mtime.tv_nsec == UTIME_NOW)
                        clock_gettime(CLOCK_REALTIME_COARSE, &mtime);
                before = see_mtime(inode, mtime);
        }
        err = sys_set_times(backing->fd, times);
        if (!err && backing->keeps_atime && (!times || times[0].tv_nsec != UTIME_OMIT) &&
            sys_stat(backing->fd, "", st) == 0)
                backing->atime = st->st_atim;

        /* A second try must not find the time set. On another user's file, the mount settles for
         * the present time, and the kernel keeps the one that it asked for. */
        if (sets_mtime && err && err != -EPERM && err != -EACCES)
                see_mtime(inode, before);
        pthread_mutex_unlock(&backing->lock);
        bool has_stat = outside_end_change_stat(backing, false, st);
        return err ? err : has_stat;
}

/* Returns what set_times does. */
static int set_inode_times(struct inode *inode, const struct timespec times[2], struct stat *st)
{
        saved_times_withdraw(inode);
        return WITH_BACKING(inode, set_times(backing, times, st));
}

int inode_set_times(struct inode *inode, const struct timespec times[2])
{
        struct stat st;
        int result = set_inode_times(inode, times, &st);
        return result < 0 ? result : 0;
}

int inode_set_times_stat(struct inode *inode, const struct timespec times[2], struct stat *st)
{
        int result = set_inode_times(inode, times, st);
        if (result <= 0)
                return result ? result : inode_stat(inode, st);
        show_attributes(inode, st);
        return 0;
}

/* Needs the table's lock. */
static bool is_seen_mtime(const struct inode *inode, struct timespec mtime)
{
        return inode->seen.seconds == mtime.tv_sec &&
               inode->seen_nanoseconds == (uint32_t)mtime.tv_nsec;
}

bool inode_has_mtime(struct inode *inode, struct timespec mtime)
{
        if (!store_minds_outsiders(inode->store) || !S_ISREG(inode->type))
                return false;
        table_lock(inode->store);
        bool has = !inode->mtime_moved && is_seen_mtime(inode, mtime);
        table_unlock(inode->store);
        return has;
}

static int accept_ctime(struct backing_fd *backing, struct stat *st)
{
        return outside_begin_change(backing, false) == 0 &&
               outside_end_change_stat(backing, false, st);
}

int inode_accept_ctime(struct inode *inode, struct stat *st)
{
        if (WITH_BACKING(inode, accept_ctime(backing, st)) != 1)
                return inode_stat(inode, st);
        show_attributes(inode, st);
        return 0;
}

bool inode_absorb_mtime(struct inode *inode, struct timespec mtime, bool from_open_file)
{
        if (!store_minds_outsiders(inode->store) || !S_ISREG(inode->type))
                return false;
        table_lock(inode->store);
        bool is_deferred = from_open_file && inode->writers > 0 && inode->mtime_moved;
        if (is_deferred) {
                inode->seen.seconds = mtime.tv_sec;
                inode->seen_nanoseconds = (uint32_t)mtime.tv_nsec;
                if (inode->backing)
                        inode->backing->has_deferred_mtime = true;
        }

        /* The link count may be too high. Out of reach, the file would fail the next syncfs. */
        bool is_moot = !inode->opens && LIST_EMPTY(&inode->links) &&
                       (!inode->link_count || !inode->mtime_moved) && is_seen_mtime(inode, mtime);
        table_unlock(inode->store);
        return is_deferred || is_moot;
}

void times_restore_mtime(struct backing_fd *backing)
{
        struct inode *inode = backing->inode;
        table_lock(inode->store);
        bool moved = inode->mtime_moved && inode->store->others == NO_OTHER_WRITER;
        table_unlock(inode->store);
        if (moved)
                saved_times_withdraw(inode);
        if (!moved || outside_begin_change(backing, false) < 0)
                return;

        pthread_mutex_lock(&backing->lock);
        table_lock(inode->store);
        const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                          { (time_t)inode->seen.seconds,
                                            (long)inode->seen_nanoseconds } };
        inode->mtime_moved = false;
        table_unlock(inode->store);
        sys_set_times(backing->fd, times);
        pthread_mutex_unlock(&backing->lock);
        outside_end_change(backing, false);
}
