#include "store/root.h"

#include "store/dirid.h"
#include "store/reach.h"
#include "store/scratch.h"
#include "store/split_file.h"
#include "util/mount_table.h"
#include "util/text.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

static int open_root(struct store *store)
{
        struct rlimit limit = { 0 };
        struct found found;
        struct backing_fd *backing;
        (void)getrlimit(RLIMIT_NOFILE, &limit);
        store->fs = fs_traits_of(store->fd);
        store->others = UNSEEN_WRITER;

        int err = find_backing(store->fd, "", &found);
        if (!err)
                err = table_open(store, &found, (size_t)MIN(limit.rlim_cur, INT_MAX));
        int fd = err ? err
                     : sys_open(store->fd, ".",
                                (store->fs.remote ? O_PATH : O_RDONLY) | O_DIRECTORY);
        return fd < 0 ? fd : backing_adopt(store->root, fd, ACCESS_PATH, &backing);
}

void store_mount(struct store *store, size_t descriptors)
{
        store->mounted = true;
        fd_cache_set_limits(&store->table->fds, descriptors);
}

void **store_list_inodes(const struct store *store, size_t *count)
{
        table_lock(store);
        *count = store->table->numbers.count;
        void **inodes = (void **)calloc(*count, sizeof(void *));
        if (inodes)
                hash_list(&store->table->numbers, inodes);
        table_unlock(store);
        return inodes;
}

void store_set_target(struct store *store, const struct keyset *target)
{
        struct keyring *ring = &store->ring, before = *ring;
        *ring = (struct keyring){
                .count = 1, .keys = { before.present }, .present = before.present, .target = target
        };
        if (target)
                ring->keys[ring->count++] = target;
        for (size_t i = 0; i < before.count; i++)
                if (keyring_is_previous(&before, before.keys[i]) && before.keys[i] != target)
                        ring->keys[ring->count++] = before.keys[i];
}

void store_take_keys(struct store *store, const struct volume *volume)
{
        store->ring =
                (struct keyring){ .present = volume->keys, .count = volume->config.previous_count };
        for (size_t i = 0; i < store->ring.count; i++)
                store->ring.keys[i] = volume->previous[i];
        store_set_target(store, volume->target);
}

int store_open(struct store *store, const struct volume *volume)
{
        *store = (struct store){ .fd = volume->root,
                                 .followed = volume->config.migrating ? volume : NULL };
        store_take_keys(store, volume);
        int err = open_root(store);
        return !err && volume->config.migrating ? split_file_open(store, volume) : err;
}

int store_open_plain(struct store *store, const char *path)
{
        *store = (struct store){ .fd = or_errno(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) };
        int fd = store->fd, err = fd < 0 ? fd : open_root(store);
        if (err && fd >= 0 && !store->table)
                close(fd);
        return err;
}

void store_close(struct store *store)
{
        if (!store->table)
                return;
        table_close(store);
        split_file_close(store);
        if (store_is_plain(store))
                close(store->fd);
        scratch_release();
}

int store_sync(const struct store *store)
{
        return sys_sync_filesystem(store->fd);
}

struct nested_sync {
        const struct store *store;
        char top[PATH_MAX + 1]; /* the folder's path, with a slash at its end */
        int *err;
};

static bool sync_if_nested(const struct mount_entry *mount, const void *context)
{
        const struct nested_sync *sync = context;
        if (mount->read_only || !starts_with(mount->point, sync->top) ||
            !map_get(&sync->store->table->other_devices, mount_device_at(mount->point)))
                return false;
        int fd = sys_open(AT_FDCWD, mount->point, O_RDONLY | O_DIRECTORY);
        int err = fd < 0 ? fd : sys_sync_filesystem(fd);
        if (fd >= 0)
                close(fd);
        if (err && err != -EACCES)
                *sync->err = err;
        return false;
}

int store_sync_nested(const struct store *store)
{
        int err = 0;
        struct nested_sync sync = { .store = store, .err = &err };
        struct mount_entry mount;
        ssize_t length = store->table->other_devices.count
                                 ? readlink(fd_path(store->fd).text, sync.top, PATH_MAX - 1)
                                 : 0;
        if (length > 1)
                sync.top[length] = '/';
        if (length > 0)
                mount_table_find(&mount, sync_if_nested, &sync);
        return err;
}

int store_statfs(const struct store *store, struct statvfs *st)
{
        return or_errno(fstatvfs(store->fd, st));
}

int store_create_root(struct store *store)
{
        struct dir_id id;
        randombytes_buf(id.bytes, sizeof(id.bytes));
        return WITH_MODE_OVERRIDE(
                true, store->fd,
                dirid_write(store, store->fd, store->ring.present, &id, DIRID_DURABLE));
}

void store_add_previous(struct store *store, const struct keyset *keys)
{
        store->ring.keys[store->ring.count++] = keys;
}
