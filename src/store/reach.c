#include "store/reach.h"

#include "format/metadata.h"
#include "store/follow.h"
#include "store/path.h"
#include "store/saved_attrs.h"
#include "store/split_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_flags(const struct store *store, enum access access)
{
        static const int flags[] = {
                [ACCESS_PATH] = O_PATH, [ACCESS_READ] = O_RDONLY, [ACCESS_WRITE] = O_RDWR
        };
        return flags[access] | (store->updates_atime ? 0 : O_NOATIME);
}

bool may_override(const struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        return store->may_override_mode && (!store->journal || saved_attrs_ensure(backing) == 0);
}

void show_attributes(struct inode *inode, struct stat *st)
{
        const struct store *store = inode->store;
        if (store->split)
                split_file_fixup_stat(store->split, st);
        if (inode->keys && S_ISREG(st->st_mode))
                st->st_size = content_size_of(&inode->keys->settings, st->st_size);
        else if (inode->keys && S_ISLNK(st->st_mode))
                st->st_size = symlink_size_of(st->st_size);

        if (store->mounted)
                st->st_ino = inode->node.key;
        if (st->st_nlink > inode->hidden_links)
                st->st_nlink -= inode->hidden_links;
        if (store->has_alias && st->st_uid == store->alias_user)
                st->st_uid = geteuid();
        if (store->has_alias && st->st_gid == store->alias_group)
                st->st_gid = getegid();
}

/* Needs the table's lock. A closed file is closed in the backing folder too, since sync tools and
 * servers act on that. On NFS even an O_PATH descriptor turns an unlink into a rename. */
static void unuse(struct backing_fd *backing)
{
        const struct inode *inode = backing->inode;
        bool keep = S_ISDIR(inode->type) || inode->opens > 0 ||
                    (backing->access == ACCESS_PATH && !inode->store->fs.remote &&
                     !inode->store->followed);
        fd_cache_unuse(&inode->store->table->fds, backing, keep);
}

void backing_put(struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        table_lock(store);
        unuse(backing);
        table_unlock(store);
}

/* After a change from outside, the split file is looked up as a new inode. That has no replica, and
 * would read the holes as zeros. */
static bool is_second_view_of_split(const struct inode *inode)
{
        const struct inode *split = inode->store->table->split;
        return split && split != inode && split->ino == inode->ino &&
               split->device == inode->device;
}

/* Finds out what a migration has moved out of the file, which needs a descriptor to read with. */
static void join_split_file(struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        if (!S_ISREG(backing->inode->type) || backing->file.keys != store->ring.present)
                return;
        if (store->followed)
                follow_split_file(backing);
        else if (store->split)
                split_file_attach(store->split, &backing->file);
        else if (is_second_view_of_split(backing->inode))
                backing->file.moved = ERR_DAMAGED;
}

static int adopt(struct inode *inode, int fd, enum access access, bool is_unseen,
                 struct backing_fd **backing)
{
        struct backing_fd *fresh = backing_fd_new(fd, access);
        if (!fresh)
                return -ENOMEM;
        fresh->inode = inode;
        fresh->is_unseen = is_unseen;
        file_init(&fresh->file, inode->store, inode->keys, fd);
        fresh->file.errors = &inode->errors;
        if (access != ACCESS_PATH)
                join_split_file(fresh);
        if (fresh->file.moved == -ESTALE) {
                backing_fd_free(fresh);
                return -ESTALE;
        }

        table_lock(inode->store);
        *backing = fd_cache_install(&inode->store->table->fds, &inode->backing, fresh);
        if (LIST_EMPTY(&inode->links) && !inode->is_orphan) {
                inode->is_orphan = true;
                fd_cache_use(&inode->store->table->fds, *backing);
        }
        table_unlock(inode->store);
        return 0;
}

int backing_adopt(struct inode *inode, int fd, enum access access, struct backing_fd **backing)
{
        return adopt(inode, fd, access, false, backing);
}

int backing_reopen(struct backing_fd *backing, enum access access)
{
        pthread_mutex_lock(&backing->lock);
        enum access had = backing->access;
        access = access > had ? access : had;
        int flags =
                open_flags(backing->inode->store, access) | (backing->keeps_atime ? O_NOATIME : 0);
        int fd = WITH_OVERRIDE(backing, sys_reopen(backing->fd, flags));
        int err = fd < 0 ? fd : or_errno(dup3(fd, backing->fd, O_CLOEXEC));
        if (fd >= 0)
                close(fd);
        if (err >= 0 && had == ACCESS_PATH)
                join_split_file(backing);
        if (err >= 0)
                backing->access = access;
        pthread_mutex_unlock(&backing->lock);
        return err < 0 ? err : 0;
}

int backing_get_entry(struct backing_fd *dir, const char *entry, struct inode *inode,
                      enum access access, struct backing_fd **backing)
{
        /* A directory that is open for reading saves a path through /proc for each of its
         * attributes, but a server would keep it from being renamed. */
        const struct store *store = inode->store;
        int type = S_ISDIR(inode->type) ? O_DIRECTORY : 0;
        if (type)
                access = store->fs.remote ? ACCESS_PATH : ACCESS_READ;

        /* If a mode or a lease blocks the open, we take O_PATH. backing_get then opens the file
         * anew, with no names lock held. */
        int fd = access == ACCESS_PATH ? -EACCES
                                       : sys_open(dir->fd, entry, open_flags(store, access) | type);
        if (fd == -EACCES || fd == -EWOULDBLOCK) {
                access = ACCESS_PATH;
                fd = WITH_OVERRIDE(dir, sys_open(dir->fd, entry, O_PATH | type));
        }
        if (fd == -ENOENT || fd == -ENOTDIR || fd == -EISDIR || fd == -ELOOP || fd == -ENXIO)
                return -ESTALE;
        if (fd < 0)
                return fd;

        struct found found;
        int err = sys_stat_birth(fd, "", &found.st, &found.birth);
        table_lock(store);
        if (!err && !table_confirm(inode, &found))
                err = -ESTALE;
        table_unlock(store);
        if (err)
                close(fd);
        return err ? err : backing_adopt(inode, fd, access, backing);
}

int backing_get_unseen(struct backing_fd *dir, const char *entry, struct inode *inode,
                       struct backing_fd **backing)
{
        int fd = sys_open(dir->fd, entry, O_PATH);
        return fd < 0 ? fd : adopt(inode, fd, ACCESS_PATH, true, backing);
}

static int confirm_unseen(struct backing_fd *backing)
{
        struct found found;
        int err = sys_stat_birth(backing->fd, "", &found.st, &found.birth);
        table_lock(backing->inode->store);
        if (!err && !table_confirm(backing->inode, &found))
                err = -ESTALE;
        table_unlock(backing->inode->store);
        backing->is_unseen = err != 0;
        return err;
}

bool backing_get_by_path(struct inode *inode, enum access access, struct backing_fd **backing,
                         struct stat *st)
{
        const struct store *store = inode->store;
        table_lock(store);
        bool applies = !inode->backing && !LIST_EMPTY(&inode->links) && !store->fs.remote;
        table_unlock(store);
        char *path = applies ? inode_path(inode, NULL, PATH_BACKING, "", NULL) : NULL;
        int fd = path ? sys_open_nested(store->fd, path, open_flags(store, access)) : -1;
        free(path);
        if (fd < 0)
                return false;

        struct found found;
        int err = sys_stat_birth(fd, "", &found.st, &found.birth);
        table_lock(store);
        bool is_it = !err && table_is_identical(inode, &found);
        table_unlock(store);
        *st = found.st;
        if (!is_it)
                close(fd);
        if (!is_it || backing_adopt(inode, fd, access, backing) < 0)
                return false;

        /* Another thread may have been faster, and wanted less. */
        bool suffices = (*backing)->access >= access;
        if (!suffices)
                backing_put(*backing);
        return suffices;
}

/* Opens an inode through its first name, whose parent has a descriptor, and drops that name if it
 * is stale. Leaves *opened NULL if it is to be tried again. Releases the table's lock meanwhile. */
static int open_step(struct inode *inode, enum access access, struct backing_fd **opened)
{
        const struct store *store = inode->store;
        const struct link *first = LIST_FIRST(&inode->links);
        struct inode *parent = first->parent;
        struct backing_fd *dir = parent->backing;
        char entry[NAME_MAX + 1];
        stpcpy(entry, first->entry);
        fd_cache_use(&store->table->fds, dir);
        parent->references++;
        table_unlock(store);

        /* A rename may have come between the two locks. */
        pthread_rwlock_rdlock(names_lock(parent));
        table_lock(store);
        struct link *link = link_find(parent, entry);
        bool is_current = link && link->inode == inode;
        table_unlock(store);
        *opened = NULL;
        int err = is_current ? backing_get_entry(dir, entry, inode, access, opened) : 0;
        if (err == -ESTALE && store->followed)
                follow_entry(dir, entry, inode);

        table_lock(store);
        if (err == -ESTALE && (link = link_find(parent, entry)) && link->inode == inode)
                table_drop_link(link);
        pthread_rwlock_unlock(names_lock(parent));
        unuse(dir);
        table_unref(parent, 1);
        return err == -ESTALE ? 0 : err;
}

/* Needs the table's lock. Opens the inode's closed ancestors from the top down, then the inode. */
static int reach(struct inode *inode, enum access access, struct backing_fd **backing)
{
        struct backing_fd *foothold = NULL;
        struct inode *held = NULL;
        int err = 0;
        while (!err && !inode->backing && !LIST_EMPTY(&inode->links)) {
                struct inode *top = inode;
                while (!LIST_EMPTY(&top->links) && !LIST_FIRST(&top->links)->parent->backing)
                        top = LIST_FIRST(&top->links)->parent;
                if (LIST_EMPTY(&top->links)) {
                        table_drop_link(LIST_FIRST(&inode->links));
                        continue;
                }

                struct backing_fd *opened;
                top->references++;
                err = open_step(top, top == inode ? access : ACCESS_PATH, &opened);
                if (foothold)
                        unuse(foothold);
                if (held)
                        table_unref(held, 1);
                foothold = opened;
                held = top;
        }

        *backing = inode->backing;
        if (*backing)
                fd_cache_use(&inode->store->table->fds, *backing);
        if (foothold)
                unuse(foothold);
        if (held)
                table_unref(held, 1);
        return *backing ? 0 : err ? err : -ESTALE;
}

int backing_get(struct inode *inode, enum access access, struct backing_fd **backing)
{
        table_lock(inode->store);
        int err = reach(inode, access, backing);
        table_unlock(inode->store);
        if (err)
                return err;
        if ((*backing)->is_unseen)
                err = confirm_unseen(*backing);
        if (!err && (*backing)->access < access)
                err = backing_reopen(*backing, access);
        if (err)
                backing_put(*backing);
        return err;
}

int backing_sync_dir(struct backing_fd *dir)
{
        int err = WITH_OVERRIDE(dir, sys_sync_dir(dir->fd));
        if (err == -EIO || err == -ENOSPC || err == -EDQUOT)
                dir->inode->errors.latest = err;
        return err;
}
