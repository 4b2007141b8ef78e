#include "store/inode.h"

#include "format/metadata.h"
#include "store/page_guard.h"
#include "store/reach.h"
#include "store/saved_times.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct inode *inode_ref(struct inode *inode)
{
        table_lock(inode->store);
        inode->references++;
        table_unlock(inode->store);
        return inode;
}

void inode_unref_many(struct inode *inode, uint64_t count)
{
        const struct store *store = inode->store;
        table_lock(store);
        table_unref(inode, count);
        table_unlock(store);
}

void inode_unref(struct inode *inode)
{
        if (inode)
                inode_unref_many(inode, 1);
}

struct inode *inode_ref_weak(struct inode *inode)
{
        table_lock(inode->store);
        inode->references++;
        inode->weak_references++;
        table_unlock(inode->store);
        return inode;
}

void inode_unref_weak(struct inode *inode)
{
        const struct store *store = inode->store;
        table_lock(store);
        inode->weak_references--;
        table_unref(inode, 1);
        table_unlock(store);
}

struct store *inode_store(const struct inode *inode)
{
        return inode->store;
}

mode_t inode_type(const struct inode *inode)
{
        return inode->type;
}

uint64_t inode_number(const struct inode *inode)
{
        return inode->node.key;
}

void inode_show_number(const struct inode *inode)
{
        table_show_number(inode->store, inode->node.key);
}

uint32_t inode_birth(const struct inode *inode)
{
        table_lock(inode->store);
        uint32_t birth = inode->birth;
        table_unlock(inode->store);
        return birth;
}

uint32_t inode_generation(const struct inode *inode)
{
        return inode->generation;
}

bool inode_has_writers(struct inode *inode)
{
        table_lock(inode->store);
        bool has = inode->writers > 0;
        table_unlock(inode->store);
        return has;
}

bool inode_flag(struct inode *inode)
{
        return atomic_exchange(&inode->is_flagged, true);
}

struct inode *inode_parent(struct inode *inode, char name[NAME_MAX + 1])
{
        table_lock(inode->store);
        struct inode *parent = LIST_EMPTY(&inode->links) ? NULL : LIST_FIRST(&inode->links)->parent;
        if (parent)
                parent->references++;
        if (parent && name)
                stpcpy(name, link_name(LIST_FIRST(&inode->links)));
        table_unlock(inode->store);
        return parent;
}

int inode_stat(struct inode *inode, struct stat *st)
{
        int err = WITH_BACKING(inode, mode_override_stat(backing->fd, "", st, NULL));
        if (err)
                return err;

        /* Under the writeback cache, the kernel keeps the first size and time it saw. */
        if (inode->store->others != NO_OTHER_WRITER) {
                table_lock(inode->store);
                table_see(inode, st);
                table_unlock(inode->store);
        }
        show_attributes(inode, st);
        return 0;
}

int inode_chown(struct inode *inode, uid_t owner, gid_t group)
{
        const struct store *store = inode->store;
        if (store->has_alias && owner == geteuid())
                owner = store->alias_user;
        if (store->has_alias && group == getegid())
                group = store->alias_group;
        return WITH_BACKING(inode, sys_chown(backing->fd, owner, group));
}

static int set_mode(int fd, mode_t mode)
{
        mode_override_lock();
        int err = sys_chmod(fd, mode);
        mode_override_unlock();
        return err;
}

int inode_chmod(struct inode *inode, mode_t mode)
{
        if (S_ISDIR(inode->type))
                saved_times_withdraw(inode);
        return S_ISLNK(inode->type) ? -EOPNOTSUPP
                                    : WITH_BACKING(inode, set_mode(backing->fd, mode));
}

int inode_copy_attrs(struct inode *inode, const struct stat *model)
{
        struct stat st;
        int err = inode_stat(inode, &st);
        if (err)
                return err;

        /* The owner goes first, as changing it clears the set-id bits. */
        bool other_owner = st.st_uid != model->st_uid || st.st_gid != model->st_gid;
        if (other_owner)
                err = inode_chown(inode, model->st_uid, model->st_gid);

        mode_t mode = model->st_mode & ALLPERMS;
        bool other_mode =
                (st.st_mode & ALLPERMS) != mode || (other_owner && mode & (S_ISUID | S_ISGID));
        if (!err && other_mode && !S_ISLNK(st.st_mode))
                err = inode_chmod(inode, mode);
        return err ? err : inode_set_times(inode, TIMES_OF(model));
}

int inode_read_link(struct inode *inode, char target[PATH_MAX])
{
        char buffer[PATH_MAX], *stored = inode->keys ? buffer : target;
        int length = WITH_BACKING(inode, or_errno(readlinkat(backing->fd, "", stored, PATH_MAX)));
        if (length < 0 || length == PATH_MAX)
                return length < 0 ? length : -ENAMETOOLONG;
        stored[length] = '\0';
        return !inode->keys || symlink_decode(inode->keys, stored, target) ? 0 : ERR_DAMAGED;
}

int inode_sync(struct inode *inode)
{
        return WITH_BACKING(inode, backing_sync_dir(backing));
}

bool inode_is_synced_with_store(const struct inode *dir)
{
        const struct store *store = dir->store;
        table_lock(store);
        bool is_synced = !store->fs.sync_each && dir->device == store->root->device;
        table_unlock(store);
        return is_synced;
}

int file_get(struct inode *inode, bool writing, struct file **file)
{
        struct backing_fd *backing;
        int err = backing_get(inode, writing ? ACCESS_WRITE : ACCESS_READ, &backing);
        *file = err ? NULL : &backing->file;
        return err;
}

void file_put(struct file *file)
{
        struct backing_fd *backing = (struct backing_fd *)file;
        struct inode *inode = backing->inode;
        if (inode->store->mounted && atomic_exchange(&file->changed, false)) {
                table_lock(inode->store);
                struct file_state state = file_state_latest(file);
                if (inode->store->others != NO_OTHER_WRITER) {
                        inode->seen.size = state.loaded ? state.backing_size : -1;
                        inode->mtime_moved = true;
                }
                bool may_be_closed = backing->users == 1;
                table_unlock(inode->store);

                /* A server reports a lost write when the descriptor is closed. */
                if (may_be_closed && inode->store->fs.remote)
                        file_flush(file);
        }
        backing_put(backing);
}
