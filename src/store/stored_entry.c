#include "store/stored_entry.h"

#include "format/litter.h"
#include "format/metadata.h"
#include "store/alias.h"
#include "store/dirid.h"
#include "store/longname.h"
#include "store/names.h"
#include "store/new_dir.h"
#include "util/clock.h"
#include "util/text.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* How long a directory's removal waits for a server to let go of what was deleted in it. */
#define HIDDEN_FILE_TRIES 200
#define HIDDEN_FILE_PAUSE_MICROSECONDS 10000

/* The side file goes first: an entry without it would have no name after a crash. */
static int begin_name(struct backing_fd *dir, const struct stored_name *name)
{
        new_dir_add(dir, name->name);
        return WITH_OVERRIDE(dir, longname_write(dir->inode->store, dir->fd, name, NULL));
}

/* Another mount of a shared folder may be making the same name. We look for its entry after the
 * side file has gone, and it looks for the side file after the entry has come, so one of us puts
 * the side file back. */
static int drop_longname(const struct store *store, int dir, const char *entry)
{
        struct stored_name name = { 0 };
        struct stat st;
        int err = sys_stat(dir, entry, &st);
        if (err != -ENOENT)
                return err;

        stpcpy(name.entry, entry);
        bool is_restorable =
                store->others == SHARED_WRITERS && longname_read(dir, entry, name.side) == 0;
        err = longname_remove(dir, entry);
        return !err && is_restorable && !sys_is_absent(dir, entry)
                       ? longname_write(store, dir, &name, NULL)
                       : err;
}

/* A side file that stays behind is harmless, and goes with its directory. */
void stored_drop_longname(struct backing_fd *dir, const char *entry)
{
        if (name_shape(entry) == SHAPE_LONG)
                WITH_OVERRIDE(dir, drop_longname(dir->inode->store, dir->fd, entry));
}

/* The sync keeps a crash from bringing the entry back without its side file. */
static void end_old_name(struct backing_fd *dir, const char *entry)
{
        const struct store *store = dir->inode->store;
        if (!store_is_plain(store) && !store->journal && name_shape(entry) == SHAPE_LONG &&
            !alias_needs_longname(dir->inode, entry) && backing_sync_dir(dir) == 0)
                stored_drop_longname(dir, entry);
}

static void end_new_name(struct backing_fd *dir, const struct stored_name *name, bool made)
{
        if (!made)
                end_old_name(dir, name->entry);
        else if (dir->inode->store->others == SHARED_WRITERS)
                begin_name(dir, name);
}

/* Returns a regular file's descriptor, and otherwise 0. Without a name, works as O_TMPFILE. */
static int make_backing(int dir, const struct stored_name *name, const struct recipe *recipe,
                        int original)
{
        mode_t mode = recipe->mode;
        if (recipe->original)
                return or_proc_errno(linkat(AT_FDCWD, fd_path(original).text, dir, name->entry,
                                            AT_SYMLINK_FOLLOW));
        if (recipe->target && !name->keys)
                return or_errno(symlinkat(recipe->target, dir, name->entry));
        if (recipe->target) {
                char stored[PATH_MAX];
                uint8_t random[SEAL_RANDOM];
                randombytes_buf(random, sizeof(random));
                int err = symlink_encode(name->keys, recipe->target, random, stored);
                return err ? err : or_errno(symlinkat(stored, dir, name->entry));
        }
        if (!name->entry[0])
                return or_errno(openat(dir, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode & ALLPERMS));
        if (S_ISREG(mode))
                return or_errno(openat(dir, name->entry, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                                       mode & ALLPERMS));
        return or_errno(S_ISDIR(mode) ? mkdirat(dir, name->entry, mode & ALLPERMS)
                                      : mknodat(dir, name->entry, mode, recipe->device));
}

static int give_first_id(struct backing_fd *dir)
{
        const struct store *store = dir->inode->store;
        pthread_mutex_lock(&dir->lock);
        randombytes_buf(dir->id.bytes, DIR_ID_SIZE);
        int err = WITH_OVERRIDE(dir, dirid_write(store, dir->fd, keyring_newest(&store->ring),
                                                 &dir->id, DIRID_FIRST));
        dir->has_id = !err;
        names_mark_scanned(dir, clock_seconds());
        pthread_mutex_unlock(&dir->lock);
        if (!err && !store->ring.target)
                new_dir_begin(dir);
        return err;
}

/* Takes over fd, which is a regular file's descriptor or -1. Needs the names lock. */
static int adopt_new_entry(struct backing_fd *dir, const struct stored_name *name,
                           const struct recipe *recipe, int fd, struct inode **inode,
                           struct stat *st)
{
        struct found found;
        struct raw_dirent item = { name->entry[0] ? name->entry : NULL, name->name,
                                   .keys = name->keys };
        struct inode *made = recipe->original;
        int err = fd >= 0 ? find_backing(fd, "", &found)
                          : WITH_OVERRIDE(dir, find_backing(dir->fd, name->entry, &found));
        if (!err)
                err = names_intern(dir->inode, &item, &found, true, &made, st);
        *inode = err ? NULL : made;
        if (err && fd >= 0)
                close(fd);
        if (err || fd < 0)
                return err;

        struct backing_fd *backing;
        if ((err = backing_adopt(made, fd, ACCESS_WRITE, &backing)))
                return err;
        if (recipe->file)
                *recipe->file = &backing->file;
        else
                backing_put(backing);
        return 0;
}

int stored_make(struct backing_fd *dir, const struct stored_name *name, const struct recipe *recipe,
                struct inode **inode, struct stat *st)
{
        struct backing_fd *original = NULL;
        *inode = NULL;
        int err = recipe->original ? backing_get(recipe->original, ACCESS_PATH, &original) : 0;
        if (err)
                return err;

        bool is_file = !recipe->original && !recipe->target && S_ISREG(recipe->mode);
        pthread_rwlock_rdlock(names_lock(dir->inode));
        int result = begin_name(dir, name);
        if (!result) {
                result = WITH_OVERRIDE(
                        dir, make_backing(dir->fd, name, recipe, original ? original->fd : -1));
                end_new_name(dir, name, result >= 0);
        }
        err = result < 0 ? result
                         : adopt_new_entry(dir, name, recipe, is_file ? result : -1, inode, st);
        pthread_rwlock_unlock(names_lock(dir->inode));
        if (original)
                backing_put(original);

        if (!err && name->keys && S_ISDIR((*inode)->type) &&
            ((err = WITH_BACKING(*inode, give_first_id(backing))) ||
             (err = inode_stat(*inode, st))))
                stored_remove(dir, name->entry, true);
        if (err) {
                inode_unref(*inode);
                *inode = NULL;
        }
        return err;
}

/* What a directory holds besides its id file. */
struct remains {
        int dir;
        bool removes; /* the side files, hidden files and litter; otherwise it only looks */
        bool has_id_file, has_more, has_hidden_files;
};

/* An entry that the listing has left out keeps its side file, and the directory. */
static int visit_remains(void *context, const struct sys_dirent *entry)
{
        struct remains *remains = context;
        char sibling[NAME_MAX + 1];
        if (starts_with(entry->name, ".fuse_hidden") || starts_with(entry->name, ".nfs")) {
                remains->has_hidden_files = remains->has_more = true;
                return remains->removes && unlinkat(remains->dir, entry->name, 0) < 0 &&
                                       errno != ENOENT
                               ? -ENOTEMPTY
                               : 0;
        }
        if (strcasecmp(entry->name, DIR_ID_FILE) == 0) {
                remains->has_id_file = true;
                return 0;
        }

        struct stat st;
        longname_sibling(entry->name, LONG_SUFFIX, sibling);
        if (name_shape(entry->name) == SHAPE_LONGNAME
                    ? !sys_is_absent(remains->dir, sibling)
                    : has_entry_shape(entry->name) ||
                              sys_stat(remains->dir, entry->name, &st) < 0 ||
                              !S_ISREG(st.st_mode) ||
                              !litter_is_disposable(entry->name, st.st_size))
                return -ENOTEMPTY;
        remains->has_more = true;
        return remains->removes ? sys_remove(remains->dir, entry->name) : 0;
}

/* Empties a directory that holds only side files and litter. If it stays after all, nothing is
 * lost, as every name carries the id. Returns 1 if it waits for a server to let go of deleted files
 * in it. Otherwise they go too: a client that has crashed leaves them for good. */
static int clear_side_files(int dir, bool waits)
{
        struct remains remains = { .dir = dir };
        int err = sys_scan(dir, visit_remains, &remains);
        if (err || (waits && remains.has_hidden_files))
                return err ? err : 1;

        /* A listing that lacks the id file may lack anything, and that file is how we know. */
        struct stat st;
        if (!remains.has_id_file && sys_stat(dir, DIR_ID_FILE, &st) == 0)
                return -EIO;
        remains.removes = true;
        if (remains.has_more)
                err = sys_scan(dir, visit_remains, &remains);
        return err ? err : sys_remove(dir, DIR_ID_FILE);
}

/* An unlink or, with a new name, a rename. */
struct change {
        struct backing_fd *from, *to;
        const char *entry, *new_entry;
        unsigned flags;
};

static int apply(const struct change *change)
{
        int from = change->from->fd;
        if (!change->to)
                return or_errno(unlinkat(from, change->entry, (int)change->flags));
        if (!change->flags)
                return or_errno(renameat(from, change->entry, change->to->fd, change->new_entry));

        /* NFS and many FUSE stores lack the flag. The names lock keeps our own threads out. */
        int err = or_errno(
                renameat2(from, change->entry, change->to->fd, change->new_entry, change->flags));
        if (!is_unsupported(err) || change->flags != RENAME_NOREPLACE ||
            change->from->inode->store->others != NO_OTHER_WRITER)
                return err;
        struct stat st;
        err = sys_stat(change->to->fd, change->new_entry, &st);
        return err == -ENOENT
                       ? or_errno(renameat(from, change->entry, change->to->fd, change->new_entry))
               : err ? err
                     : -EEXIST;
}

/* Applies a change that takes a directory away. NFS and FUSE stores rename a file that is deleted
 * while it is open, and remove it a moment after it has been closed. */
static int apply_to_directory(const struct change *change, struct backing_fd *parent,
                              const char *entry)
{
        const struct store *store = parent->inode->store;
        for (int i = 0;; i++) {
                int fd = WITH_OVERRIDE(parent, sys_open(parent->fd, entry, O_PATH | O_DIRECTORY));
                if (fd < 0)
                        return fd;
                bool waits = store->fs.remote && i < HIDDEN_FILE_TRIES;
                int held = store_is_plain(store) ? 0
                                                 : WITH_MODE_OVERRIDE(store->may_override_mode, fd,
                                                                      clear_side_files(fd, waits));
                close(fd);

                int err = held < 0 ? held
                          : held   ? -ENOTEMPTY
                                   : WITH_OVERRIDE(change->from, apply(change));
                if (held < 0 || (err != -ENOTEMPTY && err != -EEXIST) || !waits)
                        return err;
                usleep(HIDDEN_FILE_PAUSE_MICROSECONDS);
        }
}

/* An inode that is about to lose a name. If it is to stay in reach, it has a descriptor in use. */
struct victim {
        struct inode *inode;
        struct backing_fd *backing;
};

/* Needs the names lock. On a local store a descriptor costs nothing, and serves an open or a stat
 * that has looked the name up already. */
static int keep_in_reach(struct backing_fd *dir, const char *entry, struct victim *victim)
{
        const struct store *store = dir->inode->store;
        struct fd_cache *fds = &store->table->fds;
        table_lock(store);
        const struct link *link = link_find(dir->inode, entry);
        struct inode *inode = link ? link->inode : NULL;
        bool has_spare = fd_cache_has_spare(fds), is_open = inode && inode->opens > 0;
        bool keeps = inode && has_spare && (is_open || (store->mounted && !store->fs.remote));
        *victim = (struct victim){ inode, keeps ? inode->backing : NULL };
        if (victim->backing)
                fd_cache_use(fds, victim->backing);
        else if (inode)
                fd_cache_retire(fds, inode->backing);
        if (inode) {
                inode->references++;
                inode->removals++;
        }
        table_unlock(store);

        /* A remote store keeps a deleted file only for a descriptor that is really open. */
        int err = 0;
        if (keeps && !victim->backing)
                err = is_open ? backing_get_entry(dir, entry, inode,
                                                  store->fs.remote ? ACCESS_WRITE : ACCESS_PATH,
                                                  &victim->backing)
                              : backing_get_unseen(dir, entry, inode, &victim->backing);
        return is_open && !has_spare ? -ENFILE : is_open && err != -ESTALE ? err : 0;
}

static void let_go(const struct victim *victim)
{
        if (victim->backing)
                backing_put(victim->backing);
        if (!victim->inode)
                return;
        const struct store *store = victim->inode->store;
        table_lock(store);
        victim->inode->removals--;
        table_unref(victim->inode, 1);
        table_unlock(store);
}

int stored_remove(struct backing_fd *dir, const char *entry, bool is_directory)
{
        const struct change change = { .from = dir,
                                       .entry = entry,
                                       .flags = is_directory ? AT_REMOVEDIR : 0 };
        struct victim victim;
        pthread_rwlock_wrlock(names_lock(dir->inode));
        int err = keep_in_reach(dir, entry, &victim);
        if (!err)
                err = is_directory ? apply_to_directory(&change, dir, entry)
                                   : WITH_OVERRIDE(dir, apply(&change));
        if (!err) {
                table_lock(dir->inode->store);
                table_unlink(dir->inode, entry);
                table_unlock(dir->inode->store);
                end_old_name(dir, entry);
        }
        pthread_rwlock_unlock(names_lock(dir->inode));
        let_go(&victim);
        return err;
}

static int apply_with_override(const struct change *change)
{
        return WITH_OVERRIDE(change->from, apply(change));
}

/* For a rename onto a directory that holds its id file, sshfs gives EPERM and SMB EACCES. */
static bool may_mean_not_empty(const struct store *store, int err)
{
        return err == -ENOTEMPTY || err == -EEXIST ||
               (store->fs.remote && (err == -EPERM || err == -EACCES));
}

static int rename_locked(const struct change *change, const struct stored_name *old,
                         const struct stored_name *new)
{
        struct inode *from = change->from->inode;
        bool exchanges = change->flags & RENAME_EXCHANGE;
        struct link *forth = link_new(change->to->inode, new->entry, new->name);
        struct link *back = exchanges ? link_new(from, old->entry, old->name) : NULL;
        int err = forth && (back || !exchanges) ? begin_name(change->to, new) : -ENOMEM;
        if (!err) {
                err = WITH_OVERRIDE(change->to, apply_with_override(change));
                if (may_mean_not_empty(from->store, err) &&
                    !(change->flags & (RENAME_EXCHANGE | RENAME_NOREPLACE))) {
                        int again = apply_to_directory(change, change->to, new->entry);
                        err = again == -ENOTDIR || again == -ENOENT ? err : again;
                }
                end_new_name(change->to, new, !err);
        }
        if (err) {
                free(forth);
                free(back);
                return err;
        }
        table_lock(from->store);
        table_rename(from, old->entry, forth, back);
        table_unlock(from->store);
        return 0;
}

int stored_rename(struct backing_fd *from, const struct stored_name *old, struct backing_fd *to,
                  const struct stored_name *new, unsigned flags)
{
        bool keeps_longname = flags & RENAME_KEEP_LONGNAME;
        flags &= ~RENAME_KEEP_LONGNAME;
        pthread_rwlock_t *one = names_lock(from->inode), *other = names_lock(to->inode);
        pthread_rwlock_wrlock(MIN(one, other));
        if (one != other)
                pthread_rwlock_wrlock(MAX(one, other));

        struct victim victim = { 0 };
        int err = flags & (RENAME_EXCHANGE | RENAME_NOREPLACE)
                          ? 0
                          : keep_in_reach(to, new->entry, &victim);
        if (!err)
                err = rename_locked(&(struct change){ from, to, old->entry, new->entry, flags },
                                    old, new);
        if (!err && !keeps_longname)
                end_old_name(from, old->entry);

        if (one != other)
                pthread_rwlock_unlock(other);
        pthread_rwlock_unlock(one);
        let_go(&victim);
        return err;
}

int stored_unlink(struct inode *dir, const char *entry)
{
        int err = WITH_BACKING(dir, stored_remove(backing, entry, false));
        return err == -ENOENT ? 0 : err;
}

int stored_move(struct inode *dir, const char *entry, const char *new_entry, unsigned flags)
{
        struct stored_name old = { 0 }, new = { 0 };
        stpcpy(old.entry, entry);
        stpcpy(new.entry, new_entry);
        return WITH_BACKING(dir, stored_rename(backing, &old, backing, &new, flags));
}
