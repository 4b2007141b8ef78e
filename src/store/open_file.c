#include "store/open_file.h"

#include "store/gate.h"
#include "store/holes.h"
#include "store/outside.h"
#include "store/reach.h"
#include "store/replica.h"
#include "store/times.h"
#include "store/vacated.h"
#include "store/xattr_absence.h"

#include <stdlib.h>
#include <sys/param.h>

/* Needs the table's lock. Compares the file with what the kernel has cached of it. */
static void compare_with_cache(struct open_file *opened, const struct stat *st)
{
        struct inode *inode = opened->inode;
        const struct store *store = inode->store;
        bool is_alone = store->others == NO_OTHER_WRITER;
        opened->has_no_blocks = st->st_blocks == 0;
        if (is_alone && inode->opens > 0)
                return;

        bool has_fine_times = is_alone && store->fs.lasting_numbers && !store->fs.remote;
        opened->cache_is_stale = time_digest(st->st_ctim) != inode->change_at_open;
        inode->change_at_open = has_fine_times ? time_digest(st->st_ctim) : settled_change(st);
        if (!is_alone && !inode->mtime_moved)
                table_see(inode, st);
}

/* Whoever has the file open already may have it through a descriptor from before a reconnect, and
 * with a nonce that a hard link has replaced. */
static int refresh(struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        int err = 0;
        if (store->fs.remote) {
                if (backing->access == ACCESS_WRITE)
                        file_flush(&backing->file);
                err = backing_reopen(backing, ACCESS_READ);
        }
        if (store->fs.remote || store->others != NO_OTHER_WRITER)
                file_reload(&backing->file);
        return err;
}

int open_file_begin(struct open_file *opened, struct inode *inode, bool writing, bool is_new)
{
        const struct store *store = inode->store;
        enum access access = writing ? ACCESS_WRITE : ACCESS_READ;
        struct backing_fd *backing;
        struct stat st;
        int err = is_new ? backing_get(inode, access, &backing)
                         : outside_get_confirmed(inode, access, &backing, &st);
        if (err)
                return err;

        table_lock(store);
        bool can_refresh = inode->opens > 0 && !inode->is_orphan;
        table_unlock(store);
        if (can_refresh)
                err = refresh(backing);
        else if (store->fs.remote || is_new)
                outside_mark_open(backing, is_new);
        if (is_new)
                xattrs_note_new(inode);
        if (is_new && store_minds_outsiders(store))
                file_mark_empty(&backing->file);

        struct fd_cache *fds = &store->table->fds;
        table_lock(store);
        *opened = (struct open_file){ .inode = inode,
                                      .writing = writing,
                                      .is_exposed = inode->keys->retired,
                                      .pinned = fds->pin_count < fds->pin_limit &&
                                                fd_cache_has_spare(fds),
                                      .heard_syncs = inode->errors.syncs,
                                      .heard_writebacks = inode->errors.writebacks };
        if (!err && !is_new)
                compare_with_cache(opened, &st);
        if (!err) {
                inode->references++;
                inode->opens++;
                inode->writers += writing;
                fds->pin_count += opened->pinned;
        }
        table_unlock(store);
        if (err || !opened->pinned)
                backing_put(backing);
        return err;
}

static void give_back_filler(struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        if (!backing->file.durable || !backing->file.wrote_filler || store->fs.remote ||
            store->others != NO_OTHER_WRITER || backing->access != ACCESS_WRITE ||
            outside_begin_change(backing, false) < 0)
                return;
        file_punch_filler(&backing->file);
        outside_end_change(backing, true);
}

/* Needs the table's lock. */
static void end_last_open(struct inode *inode)
{
        struct link *lost = inode->backing ? inode->backing->lost_name : NULL;
        if (lost) {
                inode->backing->lost_name = NULL;
                table_unref(lost->parent, 1);
                free(lost);
        }
        inode->was_written = false;
        if (inode->lost_outside)
                inode->link_count = 0;
        if (inode->store->fs.remote)
                table_end_orphanhood(inode);
        fd_cache_retire(&inode->store->table->fds, inode->backing);
}

void open_file_end(struct open_file *opened)
{
        struct inode *inode = opened->inode;
        const struct store *store = inode->store;
        struct fd_cache *fds = &store->table->fds;
        struct backing_fd *backing;
        if (opened->writing && backing_get(inode, ACCESS_PATH, &backing) == 0) {
                outside_settle(backing, true);
                give_back_filler(backing);
                times_restore_mtime(backing);
                backing_put(backing);
        }

        table_lock(store);
        inode->opens--;
        inode->writers -= opened->writing;
        fds->pin_count -= opened->pinned;
        if (opened->pinned)
                fd_cache_unuse(fds, inode->backing, true);
        if (inode->opens == 0)
                end_last_open(inode);
        table_unref(inode, 1);
        table_unlock(store);
}

static int latest_unheard(const struct open_file *opened)
{
        const struct write_errors *errors = &opened->inode->errors;
        return opened->heard_syncs != errors->syncs ||
                               opened->heard_writebacks != errors->writebacks
                       ? errors->latest
                       : 0;
}

int open_file_flush_rest(struct open_file *opened)
{
        struct backing_fd *backing;
        if (!opened->writing || !opened->inode->store->fs.remote ||
            backing_get(opened->inode, ACCESS_PATH, &backing) < 0)
                return 0;
        int err = backing->file.unflushed ? file_flush(&backing->file) : 0;
        backing_put(backing);
        return err;
}

/* The kernel had a new mtime for the latest writes, and has not passed it on. With the old one put
 * back, no backup or sync tool would notice them, so the file keeps the one that they gave it. */
int open_file_cut_off(struct open_file *opened)
{
        struct inode *inode = opened->inode;
        open_file_flush_rest(opened);
        table_lock(inode->store);
        if (!inode->backing || !inode->backing->has_deferred_mtime)
                inode->mtime_moved = false;
        if (inode->backing && !inode->mtime_moved)
                inode->backing->file.wrote_filler = false; /* giving it back sets the mtime too */
        table_unlock(inode->store);
        return opened->writing ? latest_unheard(opened) : 0;
}

/* Returns err, the result of this open file's own call. If that is 0, returns the latest failure
 * that the open file has not been told of. */
static int first_unheard(struct open_file *opened, struct file *file, int err, bool is_sync)
{
        /* Another thread's sync may have taken the kernel's report and not yet counted it. */
        pthread_rwlock_wrlock(&file->syncing);
        uint32_t syncs = opened->inode->errors.syncs;
        if (!err)
                err = latest_unheard(opened);
        if (is_sync)
                opened->heard_syncs = syncs;
        pthread_rwlock_unlock(&file->syncing);
        return err;
}

int open_file_sync(struct open_file *opened, bool data_only)
{
        struct file *file;
        gate_await(opened->inode);
        int err = file_get(opened->inode, false, &file);
        if (err)
                return err;

        /* The kernel reports lost write-backs to fsync by itself, before it gets this far. */
        opened->heard_writebacks = opened->inode->errors.writebacks;
        if (!data_only)
                times_restore_mtime((struct backing_fd *)file);
        int conflict = outside_settle((struct backing_fd *)file, false);
        if (!(err = file_sync(file, data_only)))
                err = replica_sync((struct backing_fd *)file);
        if (!err)
                err = vacated_settle_file(opened->inode);
        err = first_unheard(opened, file, err, true);
        file_put(file);
        return err ? err : conflict;
}

static int flush(struct open_file *opened, struct file *file)
{
        int err = first_unheard(opened, file, file_flush(file), false);
        times_restore_mtime((struct backing_fd *)file);
        int conflict = outside_settle((struct backing_fd *)file, false);
        return err ? err : conflict;
}

/* The kernel tells only the first close that a write-back has failed, even if that is some
 * reader's. A writer that heard nothing, such as mv, would go on to delete the only good copy. */
int open_file_flush(struct open_file *opened)
{
        return opened->writing ? (int)WITH_FILE(opened->inode, true, flush(opened, file)) : 0;
}

/* Gives -ESTALE if the file was cut short outside, as the kernel would pad a short read with
 * zeros. */
static ssize_t read_changed(struct inode *inode, struct file *file, void *buffer, size_t length,
                            off_t offset)
{
        ssize_t count = file_read(file, buffer, length, offset);
        table_lock(inode->store);
        off_t size = content_size_of(&file->keys->settings, MAX(inode->seen.size, 0));
        bool is_cut =
                count >= 0 && offset + count < MIN(offset + (off_t)length, size) && !inode->writers;
        table_unlock(inode->store);
        return is_cut ? -ESTALE : count;
}

ssize_t inode_read(struct inode *inode, void *buffer, size_t length, off_t offset)
{
        struct file *file;
        ssize_t count = file_get(inode, false, &file);
        if (count)
                return count;

        /* A file that was written anew has another nonce, under which a reading is noise unless it
         * takes in the header. */
        table_lock(inode->store);
        off_t backing_size = offset == 0 && !inode->writers && store_minds_outsiders(inode->store)
                                     ? inode->seen.size
                                     : 0;
        table_unlock(inode->store);
        if (!(count = (ssize_t)file_read_small(file, buffer, length, backing_size))) {
                count = file_read(file, buffer, length, offset);
                if (!outside_is_unchanged(inode, NULL))
                        count = read_changed(inode, file, buffer, length, offset);
        }
        file_put(file);
        return count;
}

int change_begin(struct inode *inode, bool by_path, struct file **file)
{
        struct backing_fd *backing;
        struct stat st;
        int err = by_path ? outside_get_confirmed(inode, ACCESS_WRITE, &backing, &st)
                          : backing_get(inode, ACCESS_WRITE, &backing);
        if (err)
                return err;
        *file = &backing->file;
        if ((err = outside_begin_change(backing, true)))
                file_put(*file);
        return err;
}

void change_end(struct file *file)
{
        outside_end_change((struct backing_fd *)file, true);
        file_put(file);
}

void inode_count_lost_write(struct inode *inode, int err)
{
        inode->errors.latest = err;
        inode->errors.writebacks++;
}
