#include "store/dir.h"

#include "store/longname.h"
#include "store/names.h"
#include "store/outside.h"

#define LOOKUP_TRIES 16

/* Asks the server for the true link count where a listing has reset it to 1. A copy or a migration
 * that believed the 1 would split a group of hard links. */
static int count_links(struct backing_fd *dir, const char *entry, struct stat *st)
{
        const struct store *store = dir->inode->store;
        if (!store->fs.hides_links || (store->mounted && !store->ring.target) ||
            S_ISDIR(st->st_mode) || st->st_nlink > 1)
                return 0;
        struct stat fresh;
        int err = WITH_OVERRIDE(dir, sys_stat_fresh(dir->fd, entry, &fresh));
        st->st_nlink = fresh.st_nlink;
        return err;
}

/* A long entry without its side file is still found by its name. It gets the file back, or what a
 * program then wrote there would be listed only as "recovered-". */
static void restore_longname(struct backing_fd *dir, const struct stored_name *stored)
{
        const struct store *store = dir->inode->store;
        char side[NAME_MAX + 1];
        if (!stored->side[0] || !store->mounted || !store->writable)
                return;
        longname_sibling(stored->entry, LONGNAME_SUFFIX, side);
        if (sys_is_absent(dir->fd, side))
                WITH_OVERRIDE(dir, longname_write(store, dir->fd, stored, NULL));
}

/* Takes the listing's item, or else a plaintext name. */
static int find_once(struct backing_fd *dir, const struct raw_dirent *item, const char *name,
                     struct found *found, struct inode **inode, struct stat *st)
{
        struct stored_name stored;
        *inode = NULL;
        pthread_rwlock_rdlock(names_lock(dir->inode));
        int err = item ? WITH_OVERRIDE(dir, find_backing(dir->fd, item->entry, found))
                       : names_find(dir, name, &stored, found);
        if (!err && !item)
                restore_longname(dir, &stored);
        if (!err)
                err = count_links(dir, item ? item->entry : stored.entry, &found->st);
        if (!err)
                err = names_intern(
                        dir->inode,
                        item ? item
                             : &(struct raw_dirent){ stored.entry, name, .keys = stored.keys },
                        found, false, inode, st);
        pthread_rwlock_unlock(names_lock(dir->inode));
        return err;
}

/* A file that has changed outside loses its names here, and is a new inode the next time. */
static int find(struct backing_fd *dir, const struct raw_dirent *item, const char *name,
                struct inode **inode, struct stat *st)
{
        for (int i = 0;; i++) {
                struct found found;
                int err = find_once(dir, item, name, &found, inode, st);
                if (err || outside_is_unchanged(*inode, &found.st) || i == LOOKUP_TRIES)
                        return err;
                inode_unref(*inode);
        }
}

int dir_get(struct inode *dir, const struct raw_dirent *item, struct inode **inode, struct stat *st)
{
        *inode = NULL;
        return item->entry ? WITH_BACKING(dir, find(backing, item, NULL, inode, st))
                           : dir_lookup(dir, item->name, inode, st);
}

int dir_get_shown(struct inode *dir, const struct raw_dirent *item, struct inode **inode,
                  struct stat *st)
{
        int err = dir_get(dir, item, inode, st);
        return err == -ENOENT && item->entry && item->name && item->class == ENTRY_LISTED &&
                               !store_is_plain(dir->store)
                       ? dir_lookup(dir, item->name, inode, st)
                       : err;
}

/* Whether another mount may give the name to another file before the open that follows a lookup.
 * The kernel would look it up again, but only once. A reader expects that only of a fresh file. */
static bool may_be_replaced(const struct store *store, const struct stat *st)
{
        return store->mounted && (store->others == SHARED_WRITERS ||
                                  (store->others == UNSEEN_WRITER && !store->fs.remote &&
                                   !store->followed && !settled_change(st)));
}

int dir_lookup(struct inode *dir, const char *name, struct inode **inode, struct stat *st)
{
        const struct store *store = dir->store;
        *inode = NULL;
        for (int i = 0;; i++) {
                int err = WITH_BACKING(dir, find(backing, NULL, name, inode, st));
                if (err || !may_be_replaced(store, st))
                        return err;

                /* A descriptor opened now still leads to this file then. */
                err = WITH_BACKING(*inode, 0);
                if (err) {
                        inode_unref(*inode);
                        *inode = NULL;
                }
                if (err != -ESTALE || i == LOOKUP_TRIES)
                        return err;
        }
}

int dir_list(struct inode *dir, struct listing **listing)
{
        *listing = NULL;
        return WITH_BACKING(dir, names_classify(backing, LIST_THOROUGH, listing));
}

int dir_list_shown(struct inode *dir, struct listing **listing)
{
        *listing = NULL;
        return WITH_BACKING(dir, names_classify(backing, LIST_SHOWN, listing));
}

int dir_sync(struct inode *dir)
{
        int err = inode_sync(dir), earlier = atomic_exchange(&dir->errors.latest, 0);
        return err ? err : earlier;
}
