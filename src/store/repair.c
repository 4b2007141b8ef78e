#include "store/repair.h"

#include "format/litter.h"
#include "store/classify.h"
#include "store/dir.h"
#include "store/dirid.h"
#include "store/longname.h"
#include "store/names.h"
#include "store/scratch.h"
#include "store/stored_entry.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

static struct stored_name stored_as(const char *entry, const char *name)
{
        struct stored_name stored = { .name = name };
        stpcpy(stored.entry, entry);
        return stored;
}

static int write_id(struct backing_fd *dir, const struct listing *listing)
{
        const struct store *store = dir->inode->store;
        dir->id = listing->id;
        if (!listing->has_id)
                randombytes_buf(dir->id.bytes, DIR_ID_SIZE);
        int err = WITH_OVERRIDE(
                dir, dirid_write(store, dir->fd, store->ring.present, &dir->id, DIRID_DURABLE));
        dir->has_id = !err;
        return err;
}

int repair_id_file(struct inode *dir, const struct listing *listing)
{
        return WITH_BACKING(dir, write_id(backing, listing));
}

int repair_set_aside(struct inode *dir, const struct raw_dirent *item)
{
        char aside[NAME_MAX + 1];
        int err = -EEXIST;
        for (unsigned number = 1; err == -EEXIST; number++) {
                (void)snprintf(aside, sizeof(aside), "set-aside-%u", number);
                err = stored_move(dir, item->entry, aside, RENAME_NOREPLACE);
        }
        return err;
}

int repair_remove_spare(struct inode *dir, const struct raw_dirent *item)
{
        int err = inode_sync(dir);
        return err ? err : stored_unlink(dir, item->entry);
}

bool repair_lacks_longname(const struct raw_dirent *item)
{
        return item->class == ENTRY_CONFLICT && name_shape(item->entry) == SHAPE_LONG;
}

static int adopt(struct backing_fd *dir, const struct raw_dirent *item, const char *name,
                 const struct keyset *keys)
{
        const struct store *store = dir->inode->store;
        struct stored_name old = stored_as(item->entry, item->name), new;
        int err = names_encode(dir, keys, name, true, &new);
        if (err)
                return err;
        if (strcmp(old.entry, new.entry) == 0)
                return WITH_OVERRIDE(dir, longname_write(store, dir->fd, &new, NULL));

        /* A sync tool does not heed our lock, so the rename itself must refuse to replace. */
        return stored_rename(dir, &old, dir, &new, RENAME_NOREPLACE);
}

int repair_adopt(struct inode *dir, const struct raw_dirent *item, const char *name)
{
        return WITH_BACKING(dir, adopt(backing, item, name, dir->store->ring.present));
}

int repair_put_back(struct inode *dir, const struct raw_dirent *item, const struct keyset *keys)
{
        return WITH_BACKING(dir, adopt(backing, item, item->name, keys));
}

static int move_as_it_is(struct backing_fd *from, const struct raw_dirent *item, struct inode *into)
{
        struct stored_name name = stored_as(item->entry, item->name);
        if (longname_read(from->fd, item->entry + item->front, name.side) < 0)
                name.side[0] = '\0';
        return WITH_BACKING(into, stored_rename(from, &name, backing, &name, RENAME_NOREPLACE));
}

static int keep_xattr(void *into, const struct xattr *xattr)
{
        if (!xattr->is_enciphered || xattr->length < 0)
                return xattr->is_enciphered ? (int)xattr->length : 0;

        uint8_t *value = scratch(SCRATCH_COPY);
        int err = xattr_set(into, xattr->name, xattr->value, (size_t)xattr->length, XATTR_CREATE);
        bool is_there = err == -EEXIST && value &&
                        xattr_get(into, xattr->name, value, XATTR_SIZE_MAX) == xattr->length &&
                        sodium_memcmp(value, xattr->value, (size_t)xattr->length) == 0;
        return is_there ? 0 : err;
}

int repair_merge(struct inode *dir, const struct raw_dirent *item, struct inode *second,
                 struct inode *first)
{
        struct listing *listing;
        int err = dir_list(second, &listing);
        if (err)
                return err;
        err = listing->incomplete ? -EIO : 0;

        /* A spare side file may hold the only record of a name. */
        FOR_EACH_ITEM(child, listing)
                if (!err && (child->class == ENTRY_SPARE
                                     ? name_find_stored(child->entry) != NULL
                                     : !litter_is_disposable(child->entry, FILE_SIZE_MAX)))
                        err = WITH_BACKING(second, move_as_it_is(backing, child, first));
        free(listing);
        if (err || (err = xattr_visit(second, keep_xattr, first)) || (err = inode_sync(first)))
                return err;
        return WITH_BACKING(dir, stored_remove(backing, item->entry, true));
}

const struct keyset *repair_find_content_keys(struct inode *dir, const struct raw_dirent *item,
                                              struct inode *inode, struct stat *st)
{
        const struct store *store = dir->store;
        const struct keyset *keys = NULL;
        if (keyring_has_previous(&store->ring) && !S_ISDIR(inode->type))
                WITH_BACKING(dir, WITH_OVERRIDE(backing,
                                                classify_content(store, backing->fd, item->entry,
                                                                 inode->type, &keys)));
        if (keys && keys != inode->keys) {
                table_lock(store);
                fd_cache_retire(&store->table->fds, inode->backing);
                inode->keys = inode->backing ? inode->keys : keys;
                table_unlock(store);
                inode_stat(inode, st);
        }
        return inode->keys;
}

int repair_begin(struct inode *dir, const struct recipe *recipe, struct inode **replacement)
{
        struct stored_name name = { .keys = dir->store->ring.present, .entry = REPAIR_FILE };
        struct stat st;
        stored_unlink(dir, REPAIR_FILE);
        return WITH_BACKING(dir, stored_make(backing, &name, recipe, replacement, &st));
}

static int sync_inode(struct inode *inode)
{
        return S_ISREG(inode->type) ? WITH_FILE(inode, false, file_sync(file, false))
                                    : inode_sync(inode);
}

/* The rename destroys the old form, so a store that cannot sync the replacement is an error. */
int repair_end(struct inode *dir, struct inode *replacement, const struct raw_dirent *item, int err)
{
        /* A symlink has no descriptor to sync, and becomes durable with its directory. */
        struct stored_name staged = { .entry = REPAIR_FILE },
                           name = stored_as(item->entry, item->name);
        if (!err)
                err = sync_inode(S_ISREG(replacement->type) ? replacement : dir);
        if (!err)
                err = WITH_BACKING(dir, stored_rename(backing, &staged, backing, &name, 0));

        if (err)
                stored_unlink(dir, REPAIR_FILE);
        return err ? err : inode_sync(dir);
}

int repair_xattr(struct inode *inode, const struct xattr *xattr)
{
        const struct keyset *present = inode->store->ring.present;
        size_t length = (size_t)xattr->length;
        int err = xattr_set_under(inode, present, xattr->name, xattr->value, length, XATTR_CREATE);

        /* A repair that was killed may have written the attribute already. */
        uint8_t *value = scratch(SCRATCH_COPY);
        if (err == -EEXIST && value &&
            xattr_get_under(inode, present, xattr->name, value) == xattr->length &&
            sodium_memcmp(value, xattr->value, length) == 0)
                err = 0;
        if (!err)
                err = sync_inode(inode);
        return err ? err : xattr_remove_under(inode, NULL, xattr->stored);
}
