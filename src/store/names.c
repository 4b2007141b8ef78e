#include "store/names.h"

#include "store/alias.h"
#include "store/classify.h"
#include "store/dirid.h"
#include "store/longname.h"
#include "store/new_dir.h"
#include "util/clock.h"
#include "volume/lock.h"
#include "volume/migration_lock.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Lookups that miss read a changed directory again, but no sooner than this, and so that it takes
 * no more than a twentieth of the time. */
#define RESCAN_SECONDS 0.25
#define RESCAN_SHARE 20

/* Every name carries the id too, so a failure to write the id file back is not reported. One that
 * does not decipher may be under newer keys, and is never replaced. */
static void restore_id_file(const struct backing_fd *dir, enum id_file state)
{
        const struct store *store = dir->inode->store;
        struct stat st;
        if (!store->writable || store->ring.target || !store->mounted ||
            (state != ID_FILE_MISSING && state != ID_FILE_LEFT_BEHIND) ||
            sys_stat(dir->fd, "", &st) < 0)
                return;
        WITH_OVERRIDE(dir, dirid_write(store, dir->fd, store->ring.present, &dir->id,
                                       state == ID_FILE_MISSING ? DIRID_FIRST : DIRID_REPLACE));
        sys_set_times(dir->fd, TIMES_OF(&st));
}

void names_mark_scanned(struct backing_fd *dir, double began)
{
        double now = clock_seconds();
        dir->rescan_at = now + MAX(RESCAN_SECONDS, RESCAN_SHARE * (now - began));
}

int names_classify(struct backing_fd *dir, enum listing_use use, struct listing **listing)
{
        const struct store *store = dir->inode->store;
        double began = clock_seconds();
        new_dir_end(dir);
        if (store->followed)
                lock_listing((struct locks){ store->fd });
        int err = WITH_OVERRIDE(dir, classify(store, dir->fd, use == LIST_THOROUGH, listing));
        if (store->followed)
                unlock_listing((struct locks){ store->fd });
        if (err || store_is_plain(store))
                return err;
        if ((err = alias_learn(dir->inode, listing, use == LIST_SHOWN))) {
                free(*listing);
                *listing = NULL;
                return err;
        }

        pthread_mutex_lock(&dir->lock);
        names_mark_scanned(dir, began);
        if ((*listing)->has_id) {
                dir->id = (*listing)->id;
                dir->has_id = true;
                if (!(*listing)->incomplete)
                        restore_id_file(dir, (*listing)->id_file);
        }
        pthread_mutex_unlock(&dir->lock);
        return 0;
}

/* A new id hides every entry that has the old one. So none is drawn while a name could not be read,
 * nor in place of an id file that may be sound, and may be under keys newer than ours. */
static bool may_have_another_id(const struct listing *listing)
{
        bool may = listing->id_file == ID_FILE_UNREADABLE || listing->incomplete;
        for (size_t i = 0; i < listing->count; i++)
                may |= listing->items[i].class == ENTRY_UNREADABLE ||
                       (listing->items[i].class == ENTRY_FOREIGN &&
                        listing->id_file == ID_FILE_DAMAGED);
        return may;
}

/* Writes a new id for a directory that listed as empty. A server may have omitted entries, so the
 * empty listing is believed only if the next one shows the new id file. */
static int write_first_id(struct backing_fd *dir)
{
        const struct store *store = dir->inode->store;
        struct listing *listing;
        int err = dirid_write(store, dir->fd, keyring_newest(&store->ring), &dir->id, DIRID_FIRST);
        if (err || (err = classify(store, dir->fd, false, &listing)))
                return err;
        err = listing->incomplete ? -EIO : 0;
        if (err)
                sys_remove(dir->fd, DIR_ID_FILE);
        free(listing);
        return err;
}

/* Needs the directory's lock. */
static int load_id(struct backing_fd *dir, bool may_draw)
{
        const struct store *store = dir->inode->store;
        const struct keyset *keys;
        int err =
                WITH_OVERRIDE(dir, dirid_read(dir->fd, DIR_ID_FILE, &store->ring, &dir->id, &keys));
        if (!err) {
                alias_has_table(dir->inode, &dir->id);
                return 0;
        }

        struct listing *listing;
        err = WITH_OVERRIDE(dir, classify(store, dir->fd, may_draw, &listing));
        if (err)
                return err;
        if (listing->has_id) {
                dir->id = listing->id;
                restore_id_file(dir, listing->id_file);
        } else if (may_have_another_id(listing)) {
                err = may_draw && listing->id_file == ID_FILE_DAMAGED ? ERR_DAMAGED : -EIO;
        } else if (may_draw) {
                randombytes_buf(dir->id.bytes, DIR_ID_SIZE);
                err = listing->id_file == ID_FILE_MISSING ? WITH_OVERRIDE(dir, write_first_id(dir))
                                                          : 0;
        } else {
                err = -ENOENT;
        }
        free(listing);
        return err;
}

int names_id(struct backing_fd *dir, bool may_draw, struct dir_id *id)
{
        pthread_mutex_lock(&dir->lock);
        int err = dir->has_id && dir->inode->store->others != SHARED_WRITERS
                          ? 0
                          : load_id(dir, may_draw);
        dir->has_id = !err;
        *id = dir->id;
        pthread_mutex_unlock(&dir->lock);
        return err;
}

int names_encode(struct backing_fd *dir, const struct keyset *keys, const char *name, bool may_draw,
                 struct stored_name *stored)
{
        if (strlen(name) > NAME_MAX)
                return -ENAMETOOLONG;
        if (!keys) {
                *stored = (struct stored_name){ .name = name };
                stpcpy(stored->entry, name);
                return 0;
        }
        struct dir_id id;
        int err = names_id(dir, may_draw, &id);
        return err ? err : name_encode(keys, &id, name, stored);
}

static int find_encoded(struct backing_fd *dir, const char *name, struct stored_name *stored,
                        struct found *found)
{
        const struct keyring *ring = &dir->inode->store->ring;
        int err;
        size_t i = 0;
        do {
                err = names_encode(dir, ring->keys[i], name, false, stored);
                if (err)
                        return err;
                err = WITH_OVERRIDE(dir, find_backing(dir->fd, stored->entry, found));
        } while ((err == -ENOENT || (i > 0 && err == -ENAMETOOLONG)) && ++i < ring->count);
        return i > 0 && err == -ENAMETOOLONG ? -ENOENT : err;
}

/* Once its side file is back, the entry behind "recovered-" may be another file. */
static bool has_regained_name(struct backing_fd *dir, const struct stored_name *alias)
{
        struct plain_name name;
        const struct keyset *keys;
        return alias_is_recovered(dir->inode, alias->name) &&
               WITH_OVERRIDE(dir, decode_entry(dir->fd, &dir->inode->store->ring, alias->entry,
                                               &name, &keys)) == 0 &&
               keys;
}

static int find_known(struct backing_fd *dir, const char *name, struct stored_name *stored,
                      struct found *found)
{
        int err = find_encoded(dir, name, stored, found);
        return err == -ENOENT && alias_find(dir->inode, name, stored) &&
                               !has_regained_name(dir, stored)
                       ? WITH_OVERRIDE(dir, find_backing(dir->fd, stored->entry, found))
                       : err;
}

/* Whether something else may have brought an alias, or another id, since the last listing. */
static bool is_due_for_scan(struct backing_fd *dir)
{
        const struct store *store = dir->inode->store;
        double now = clock_seconds();
        struct stat st;
        pthread_mutex_lock(&dir->lock);
        bool is_due = !store_is_plain(store) &&
                      (!dir->rescan_at || (store->mounted && now >= dir->rescan_at));
        if (is_due) {
                uint32_t before = dir->change_at_scan;
                dir->change_at_scan = !store->fs.remote && sys_stat(dir->fd, "", &st) == 0
                                              ? settled_change(&st)
                                              : 0;
                dir->rescan_at = now + RESCAN_SECONDS;
                is_due = !before || before != dir->change_at_scan;
        }
        pthread_mutex_unlock(&dir->lock);
        return is_due;
}

bool names_rescan(struct backing_fd *dir)
{
        struct listing *listing;
        if (!is_due_for_scan(dir) || names_classify(dir, LIST_QUICK, &listing) < 0)
                return false;
        free(listing);
        return true;
}

int names_find(struct backing_fd *dir, const char *name, struct stored_name *stored,
               struct found *found)
{
        int err = find_known(dir, name, stored, found);
        return err == -ENOENT && names_rescan(dir) ? find_known(dir, name, stored, found) : err;
}

int names_intern(struct inode *dir, const struct raw_dirent *item, const struct found *found,
                 bool is_new, struct inode **inode, struct stat *st)
{
        struct store *store = dir->store;
        struct link *link = item->entry ? link_new(dir, item->entry, item->name) : NULL;
        if (item->entry && !link)
                return -ENOMEM;

        table_lock(store);
        int err = table_intern(store, link, item->keys ? item->keys : store->ring.present, found,
                               is_new, inode);
        if (!err && store->others != NO_OTHER_WRITER)
                table_see(*inode, &found->st);
        table_unlock(store);
        *st = found->st;
        if (!err)
                show_attributes(*inode, st);
        return err;
}
