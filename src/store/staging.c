#include "store/staging.h"

#include "store/dir.h"
#include "store/gate.h"
#include "store/journal.h"
#include "store/migration.h"
#include "store/names.h"
#include "store/root_file.h"
#include "store/saved_times.h"
#include "store/stored_entry.h"
#include "store/vacated.h"
#include "util/small_file.h"
#include "volume/migration_lock.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* In the directory for as long as a crash could leave the tree in need of repair. */
#define OPEN_FILE "open"

bool staging_was_left_open(const struct store *store)
{
        return !sys_is_absent(store->fd, STAGING_DIR "/" OPEN_FILE);
}

int staging_load(struct staging *staging, struct store *store, struct volume *volume,
                 struct migration_progress *progress, uint64_t *planned_entries)
{
        *staging = (struct staging){ .store = store,
                                     .journal = journal_new(volume),
                                     .unsynced = staging->unsynced };
        int found = staging->journal ? migration_load_journal(staging->journal, volume)
                                     : error_no_memory(&volume->error);
        if (found < 0)
                return found;
        *progress = staging->journal->head.progress;
        if (!staging_was_left_open(store))
                saved_times_forget(staging->journal);

        *planned_entries = root_file_planned_entries(store->fd);
        root_file_restore(store->fd);
        return 0;
}

void staging_pause(struct staging *staging)
{
        lock_moving((struct locks){ staging->store->fd });
        gate_close(staging->store);
}

static void restore_times(struct staging *staging)
{
        if (staging->touched)
                WITH_BACKING(staging->touched, sys_set_times(backing->fd, staging->times));
        inode_unref(staging->touched);
        staging->touched = NULL;
}

void staging_touch(struct staging *staging, struct inode *dir)
{
        struct stat st;
        if (dir == staging->touched)
                return;
        restore_times(staging);
        if (!map_get(&staging->unsynced, (uintptr_t)dir) &&
            map_put(&staging->unsynced, (uintptr_t)dir, 1) == 0)
                inode_ref(dir);
        if (WITH_BACKING(dir, sys_stat(backing->fd, "", &st)) < 0)
                return;
        staging->touched = inode_ref(dir);
        memcpy(staging->times, TIMES_OF(&st), sizeof(staging->times));
}

void staging_resume(struct staging *staging)
{
        restore_times(staging);
        gate_open(staging->store);
        unlock_moving((struct locks){ staging->store->fd });
}

/* Programs may rename either, so a directory is known by its id and the split file by its nonce. */
static int tag_of(const struct staging *staging, struct inode *inode, struct tag *tag)
{
        uint8_t padded[NONCE_SIZE] = { 0 };
        struct dir_id id = { 0 };
        int err = S_ISDIR(inode->type) ? WITH_BACKING(inode, names_id(backing, false, &id)) : 0;
        memcpy(padded, id.bytes, DIR_ID_SIZE);
        *tag = S_ISDIR(inode->type) ? journal_tag_of_nonce(staging->journal, padded)
                                    : staging->journal->part.old_nonce;
        return err;
}

void staging_hold_times(struct staging *staging, struct inode *inode)
{
        struct tag tag;
        struct stat st;
        if (staging->dir && staging->journal->is_sound &&
            !saved_times_has(staging->journal, inode) && tag_of(staging, inode, &tag) == 0 &&
            WITH_BACKING(inode, sys_stat(backing->fd, "", &st)) == 0)
                saved_times_add(staging->journal, inode, tag, &st);
}

/* Opening a directory can drop stale links, so the list is looked at anew each time. */
void staging_hold_parents(struct staging *staging, struct inode *inode)
{
        for (size_t done = 0; done < MAX_SAVED_TIMES; done++) {
                const struct link *link = LIST_FIRST(&inode->links);
                for (size_t i = 0; link && i < done; i++)
                        link = LIST_NEXT(link, siblings);
                if (!link)
                        return;
                struct inode *parent = inode_ref(link->parent);
                staging_hold_times(staging, parent);
                inode_unref(parent);
        }
}

void staging_save_times(struct staging *staging)
{
        pthread_mutex_lock(&staging->journal->lock);
        if (staging->journal->has_unsaved_attrs)
                journal_save(staging->journal);
        pthread_mutex_unlock(&staging->journal->lock);
}

void staging_pause_for(struct staging *staging, struct inode *inode)
{
        staging_pause(staging);
        staging_hold_times(staging, inode);
        if (staging->journal->has_unsaved_attrs && staging->journal->is_sound) {
                staging_resume(staging);
                staging_save_times(staging);
                staging_pause(staging);
        }
}

/* Undoes an override that a crash has cut short. An earlier version saved 0, without a type. */
static void recover_mode(struct inode *dir, mode_t saved)
{
        struct stat st;
        if (S_ISDIR(saved) && inode_stat(dir, &st) == 0 && st.st_mode != saved &&
            st.st_mode == (saved | S_IRWXU))
                inode_chmod(dir, saved & ALLPERMS);
}

void staging_recover_times(struct staging *staging, struct inode *inode)
{
        struct tag tag;
        const struct saved_attrs *saved =
                staging->journal->attrs_count && !tag_of(staging, inode, &tag)
                        ? saved_times_recovered(staging->journal, tag)
                        : NULL;
        if (!saved)
                return;
        recover_mode(inode, saved->mode);
        if (inode_set_times(inode,
                            (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, saved->times[1] }) < 0)
                return;
        if (S_ISREG(inode->type))
                WITH_FILE(inode, false, file_sync(file, false));
        else if (inode->store->fs.sync_each)
                inode_sync(inode);
}

int staging_drop_times(struct staging *staging)
{
        const struct journal *journal = staging->journal;
        return journal->attrs_count && journal->fd >= 0
                       ? saved_times_drop(staging->journal, &staging->unsynced)
                       : 0;
}

bool staging_holds_many_times(const struct staging *staging)
{
        return staging->journal->attrs_count > MAX_SAVED_TIMES / 2;
}

static struct inode *dir_of(const void *node)
{
        return (struct inode *)(uintptr_t)((const struct hash_node *)node)->key;
}

static void forget_dir(void *node)
{
        inode_unref(dir_of(node));
        free(node);
}

int staging_sync(struct staging *staging, bool all)
{
        size_t count = staging->unsynced.count;
        void **dirs = (void **)calloc(count + 1, sizeof(void *));
        int err = !dirs ? -ENOMEM : all ? vacated_sync_all(staging->store) : 0;
        if (!err && (!all || staging->store->fs.sync_each)) {
                hash_list(&staging->unsynced, dirs);
                for (size_t i = 0; !err && i < count; i++)
                        if ((err = inode_sync(dir_of(dirs[i]))) == -ESTALE || err == -ENOENT)
                                err = 0; /* it has been removed */
                if (!err && staging->dir)
                        err = inode_sync(staging->dir);
        }
        free((void *)dirs);
        if (!err)
                hash_clear(&staging->unsynced, forget_dir);
        return err;
}

/* What root makes here must not keep the volume's owner from carrying on. */
static int make_dir(struct backing_fd *root, struct inode **dir)
{
        struct stat st, owner;
        int err = WITH_OVERRIDE(root, or_errno(mkdirat(root->fd, STAGING_DIR, S_IRWXU)));
        if ((err && err != -EEXIST) ||
            (err = dir_get(root->inode, &(struct raw_dirent){ .entry = STAGING_DIR }, dir, &st)))
                return err;
        if (S_ISDIR(st.st_mode) && (st.st_mode & S_IRWXU) != S_IRWXU) /* from a default ACL */
                inode_chmod(*dir, S_IRWXU);
        if (geteuid() == 0 && inode_stat(root->inode, &owner) == 0)
                inode_chown(*dir, owner.st_uid, owner.st_gid);
        const struct small_file file = { OPEN_FILE, "", 0, S_IRUSR, .keep_existing = true };
        err = S_ISDIR(st.st_mode) ? WITH_BACKING(*dir, small_file_write(backing->fd, &file))
                                  : -ENOTDIR;
        if (err && err != -EEXIST) {
                inode_unref(*dir);
                *dir = NULL;
        }
        return *dir ? 0 : err;
}

void staging_drop_root_file(struct staging *staging)
{
        struct store *store = staging->store;
        root_file_restore(store->fd);
        staging_touch(staging, store->root);
        WITH_BACKING(store->root, WITH_OVERRIDE(backing, sys_remove(store->fd, ROOT_FILE)));
}

/* The root's file keeps its times until the journal durably does. */
static void take_over_root_times(struct staging *staging, bool is_open)
{
        struct store *store = staging->store;
        if (sys_is_absent(store->fd, ROOT_FILE))
                return;
        restore_times(staging);
        if (is_open) {
                staging_hold_times(staging, store->root);
                staging_save_times(staging);
                staging_sync(staging, false);
        }
        staging_drop_root_file(staging);
}

int staging_open(struct staging *staging)
{
        struct store *store = staging->store;
        pthread_mutex_lock(&staging->journal->lock);
        bool is_open = staging->dir && staging->journal->is_sound;
        pthread_mutex_unlock(&staging->journal->lock);
        if (is_open)
                return 0;

        staging_pause(staging);
        staging_touch(staging, store->root);
        int err = staging->dir ? 0 : WITH_BACKING(store->root, make_dir(backing, &staging->dir));
        store->root->hidden_links = staging->dir != NULL;

        /* Open the journal even if the directory could not be made: deleting the split file needs
         * it. */
        struct journal *journal = staging->journal;
        int failure =
                journal->fd >= 0
                        ? journal_save(journal)
                        : WITH_BACKING(store->root,
                                       WITH_OVERRIDE(backing, journal_open(journal, store->fd)));
        take_over_root_times(staging, !err && !failure);
        staging_resume(staging);
        return err ? err : failure ? failure : staging_sync(staging, false);
}

static int remove_replica(void *dir, const struct sys_dirent *entry)
{
        return strcmp(entry->name, OPEN_FILE) == 0 || entry->name[0] == '.'
                       ? 0
                       : stored_unlink(dir, entry->name);
}

int staging_clear(struct staging *staging)
{
        return WITH_BACKING(staging->dir, sys_scan(backing->fd, remove_replica, staging->dir));
}

static void release(struct staging *staging)
{
        hash_clear(&staging->unsynced, forget_dir);
        inode_unref(staging->dir);
        if (staging->journal)
                saved_times_forget(staging->journal);
        journal_free(staging->journal);
        staging->dir = NULL;
        staging->journal = NULL;
}

void staging_close(struct staging *staging, uint64_t planned_entries, bool is_clean)
{
        if (is_clean && staging->dir && staging_sync(staging, true) == 0) {
                int root = staging->store->fd;
                staging_hold_times(staging, staging->store->root);
                staging_save_times(staging);
                root_file_create(root, planned_entries);
                root_file_restore(root);
                stored_unlink(staging->dir, OPEN_FILE);
        }
        release(staging);
}

int staging_remove(struct staging *staging, uint64_t planned_entries)
{
        struct store *store = staging->store;
        restore_times(staging);

        /* A full disk may cost the root its times, but must not hold a cancel up. */
        root_file_create(store->fd, planned_entries);
        staging_drop_times(staging);
        int err = staging_clear(staging);
        if (!err && !(err = stored_unlink(staging->dir, OPEN_FILE))) {
                release(staging);
                err = WITH_BACKING(store->root, stored_remove(backing, STAGING_DIR, true));
                store->root->hidden_links = err != 0;
        }
        root_file_restore_times(store->fd);
        return err;
}

int staging_save_progress(struct staging *staging, const struct migration_progress *progress)
{
        pthread_mutex_lock(&staging->journal->lock);
        staging->journal->head.progress = *progress;
        pthread_mutex_unlock(&staging->journal->lock);
        return saved_times_drop(staging->journal, &staging->unsynced);
}

/* Needs the journal's lock. */
static int withdraw_canaries(struct staging *staging, bool saves)
{
        staging->journal->part.canaries = staging->next_canaries = (struct canaries){ 0 };
        return saves || !staging->journal->is_sound ? journal_save(staging->journal) : 0;
}

int staging_doubt_split(struct staging *staging)
{
        struct part_record *record = &staging->journal->part;
        pthread_mutex_lock(&staging->journal->lock);
        bool saves = record->links || record->canaries.old || record->canaries.part;
        record->links = 0;
        int err = withdraw_canaries(staging, saves);
        pthread_mutex_unlock(&staging->journal->lock);
        return err;
}

int staging_spare_canaries(struct staging *staging, const struct file *old, struct extent range)
{
        pthread_mutex_lock(&staging->journal->lock);
        bool is_recorded = canaries_lie_in(staging->journal->part.canaries, old, range);
        if (canaries_lie_in(staging->next_canaries, old, range))
                staging->next_canaries = (struct canaries){ 0 };

        /* After a failed save, nobody knows which ones the disk has. */
        int err = is_recorded || !staging->journal->is_sound ? withdraw_canaries(staging, true) : 0;
        pthread_mutex_unlock(&staging->journal->lock);
        return err;
}

/* Programs may have renamed the directory since its path was last hashed. */
int staging_with_journal(struct staging *staging, int (*function)(struct inode *),
                         struct inode *dir)
{
        struct store *store = staging->store;
        table_lock(store);
        for (struct inode *at = dir; at;
             at = LIST_EMPTY(&at->links) ? NULL : LIST_FIRST(&at->links)->parent)
                at->has_path_tag = false;
        table_unlock(store);
        store->journal = staging->journal;
        size_t held = store->journal->attrs_count;
        int err = function(dir);
        while (store->journal->attrs_count > held)
                store->journal->attrs[--store->journal->attrs_count].state = ATTRS_FREE;
        store->journal = NULL;
        return err;
}

void staging_name(char entry[NAME_MAX + 1], const char *prefix, unsigned number)
{
        (void)snprintf(entry, NAME_MAX + 1, "%s%u", prefix, number);
}
