#include "fuse/fs.h"

#define CACHE_SECONDS_ALONE 86400.0
#define CACHE_SECONDS_READING 1.0

_Thread_local uint8_t *reply_buffer;

struct node *node_of(struct fs *fs, fuse_ino_t id)
{
        return id == FUSE_ROOT_ID ? fs->table.root : (struct node *)(uintptr_t)id;
}

fuse_ino_t id_of(const struct fs *fs, const struct node *node)
{
        return node == fs->table.root ? FUSE_ROOT_ID : (uintptr_t)node;
}

struct handle *enter(fuse_req_t req, fuse_ino_t id, enum access access)
{
        struct fs *fs = fs_of(req);
        struct handle *handle;
        int err = handle_get(&fs->table, node_of(fs, id), access, &handle);
        if (err)
                reply_status(req, err);
        return err ? NULL : handle;
}

void leave(struct fs *fs, struct handle *handle)
{
        handle_put(&fs->table, handle);
}

void reply_status(fuse_req_t req, int err)
{
        /* ENOSYS would make the kernel stop asking, and report success for every later fsync. */
        fuse_reply_err(req, err == -ENOSYS ? EOPNOTSUPP : -err);
}

bool is_sole_writer(const struct fs *fs)
{
        return !fs->store->shared && !fs->store->read_only;
}

double cache_time(const struct fs *fs)
{
        if (fs->store->shared)
                return 0;
        return is_sole_writer(fs) ? CACHE_SECONDS_ALONE : CACHE_SECONDS_READING;
}

/* Backing numbers last across mounts. Those of another device, such as a btrfs subvolume in the
 * folder, are moved out of their way. */
ino_t shown_ino(const struct fs *fs, dev_t device, ino_t ino)
{
        return device == fs->table.root->device ? ino : ino ^ ((uint64_t)device << 40);
}

void show_attributes(struct fs *fs, const struct node *node, struct stat *st)
{
        store_amend(fs->store, st);
        st->st_ino = shown_ino(fs, st->st_dev, st->st_ino);

        /* tar -S takes a file without blocks for one big hole, and would skip what the kernel has
         * not yet written back. */
        if (S_ISREG(st->st_mode) && st->st_blocks == 0) {
                table_lock(&fs->table);
                st->st_blocks = st->st_size > 0 || node->writers > 0;
                table_unlock(&fs->table);
        }
}

int describe_entry(struct fs *fs, struct node *parent, const char *entry, const struct keyset *keys,
                   struct fuse_entry_param *reply)
{
        struct node *node;
        int err = node_remember(&fs->table, parent, entry, keys, &reply->attr, &node);
        if (err)
                return err;
        reply->ino = id_of(fs, node);
        reply->generation = node->generation;
        reply->attr_timeout = reply->entry_timeout = cache_time(fs);
        show_attributes(fs, node, &reply->attr);
        return 0;
}

void expire_attributes(struct fs *fs, const struct node *node)
{
        /* A negative offset leaves the cached pages alone, so this never waits for a request. */
        fuse_lowlevel_notify_inval_inode(fs->session, id_of(fs, node), -1, 0);
}
