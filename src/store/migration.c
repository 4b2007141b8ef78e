#include "store/migration.h"

#include "store/reach.h"
#include "store/root_file.h"
#include "store/saved_attrs.h"
#include "store/split_file.h"
#include "util/small_file.h"

#include <sodium.h>
#include <string.h>

bool migration_read_progress(const struct volume *volume, struct migration_progress *progress)
{
        struct journal_head head;
        bool found = journal_read_head(volume->root, NULL, &head);
        *progress = head.progress;
        return found && progress->entries_total > 0;
}

bool migration_has_journal(const struct volume *volume)
{
        return !sys_is_absent(volume->root, JOURNAL_FILE);
}

bool migration_has_split_file(const struct volume *volume)
{
        return !sys_is_absent(volume->root, PART_FILE);
}

bool migration_identify(const struct volume *volume, const uint8_t master[MASTER_KEY_SIZE],
                        const struct settings *target, uint8_t id[MIGRATION_ID_SIZE])
{
        uint8_t key[SUBKEY_SIZE];
        struct journal_head head;
        subkey_derive(key, master, target, KEY_FOR_JOURNAL);
        bool found = journal_read_head(volume->root, key, &head);
        sodium_memzero(key, sizeof(key));
        memcpy(id, head.migration, MIGRATION_ID_SIZE);
        return found;
}

void migration_tidy(const struct volume *volume)
{
        root_file_tidy(volume->root);
}

bool migration_left_traces(const struct volume *volume)
{
        return !sys_is_absent(volume->root, ROOT_FILE);
}

int migration_begin(struct volume *volume, const struct settings *target,
                    const struct slot_request *new_key, uint64_t planned_entries,
                    struct migration_mode mode)
{
        /* A mount would soon outdate the root's times and the count of entries in this file. */
        int err = volume->is_beside_mount ? 0 : root_file_create(volume->root, planned_entries);
        if (err)
                return error_set(&volume->error, err, "cannot write to the folder: %s",
                                 error_text(err));

        sys_remove(volume->root, JOURNAL_FILE);
        sys_remove(volume->root, REVERSED_FILE);
        err = volume_begin_migration(volume, target, new_key, mode);
        root_file_restore(volume->root);
        return err;
}

bool migration_was_online(const struct volume *volume)
{
        return !sys_is_absent(volume->root, STAGING_DIR);
}

/* The journal is removed, as it is under the old target's keys. REVERSED_FILE is written before the
 * configuration changes, since it warns readers that still rank the keys the old way. */
int migration_reverse(struct volume *volume, bool pins)
{
        int root = volume->root;
        root_file_create(root, 0);
        int err = sys_remove(root, JOURNAL_FILE);
        if (err || (err = sys_sync_filesystem(root)))
                return error_set(&volume->error, err, "cannot remove " JOURNAL_FILE ": %s",
                                 error_text(err));
        small_file_write(root, &(struct small_file){ REVERSED_FILE, "",
                                                     .mode = S_IRUSR | S_IRGRP | S_IROTH });
        err = volume_reverse_migration(volume, pins);
        root_file_restore(root);
        return err;
}

int migration_load_journal(struct journal *journal, struct volume *volume)
{
        int err = journal_load(journal, volume->root);
        if ((err == ERR_DAMAGED || err == -ENOENT) && migration_has_split_file(volume))
                return error_set(&volume->error, ERR_BAD_JOURNAL,
                                 "a large file is half converted, and " JOURNAL_FILE
                                 ", which records which part, is missing or damaged");
        if (err == ERR_DAMAGED)
                return error_set(&volume->error, ERR_BAD_JOURNAL,
                                 JOURNAL_FILE " is damaged; without it the migration goes on, but "
                                              "a few directories may lose their times");
        if (err && err != -ENOENT)
                return error_set(&volume->error, err, "cannot read " JOURNAL_FILE ": %s",
                                 error_text(err));
        return !err;
}

int migration_open(struct store *store, struct volume *volume, struct migration_history *history)
{
        split_file_close(store);
        store->followed = NULL;
        struct journal *journal = store->journal = journal_new(volume);
        int found =
                journal ? migration_load_journal(journal, volume) : error_no_memory(&volume->error);
        if (found < 0)
                return found;
        journal->override_failures = mode_override_failures();
        *history = (struct migration_history){ journal->head.progress,
                                               root_file_planned_entries(store->fd),
                                               found && journal->head.progress.entries_total == 0 };

        /* What a killed run left in memory must be durable before we build on it. */
        int err = found ? sys_sync_filesystem(store->fd) : 0;
        if (err)
                return error_set(&volume->error, err, "cannot sync the disk: %s", error_text(err));

        root_file_restore(store->fd);
        err = root_file_create(store->fd, 0);
        if (!err)
                err = journal_open(journal, store->fd);
        store->writable = store->may_override_mode = !err;
        return err ? error_set(&volume->error, err, "cannot write " JOURNAL_FILE ": %s",
                               error_text(err))
                   : 0;
}

int migration_close(struct store *store, const struct migration_progress *progress)
{
        root_file_restore(store->fd);
        int err = store->journal && store->journal->is_sound ? migration_sync(store) : 0;
        if (!err && progress && store->journal && store->journal->is_sound)
                migration_save(store, progress);
        journal_free(store->journal);
        store->journal = NULL;
        store->writable = store->may_override_mode = false;
        return err;
}

int migration_save(const struct store *store, const struct migration_progress *progress)
{
        if (progress)
                store->journal->head.progress = *progress;
        return journal_save(store->journal);
}

int migration_sync(const struct store *store)
{
        return saved_attrs_sync(store);
}

int migration_hold_attrs(struct inode *dir, const char *name, const struct stat *st)
{
        struct tag path = path_tag(dir, name);
        return dir == dir->store->root && !name ? 0 : saved_attrs_hold(dir->store, &path, st);
}

int migration_restore_attrs(struct inode *dir, const char *name, struct inode *inode)
{
        const struct store *store = dir->store;
        if (inode == store->root)
                root_file_restore_times(store->fd);
        if (inode == store->root || store->journal->attrs_count == 0)
                return 0;

        struct stat st;
        struct tag path = path_tag(dir, name);
        struct saved_attrs *attrs = saved_attrs_find(store->journal, &path);
        if (!attrs)
                return 0;

        /* Without an inode there is nothing to restore: an override has put its mode back. */
        attrs->state = ATTRS_HELD;
        int err = inode ? inode_stat(inode, &st) : 0;
        if (!err && inode && (st.st_mode & ALLPERMS) != attrs->mode)
                err = inode_chmod(inode, attrs->mode);
        if (!err && inode)
                err = inode_set_times(inode, attrs->times);
        if (!err && inode && S_ISDIR(inode->type) && store->fs.sync_each)
                err = inode_sync(inode);
        if (!err)
                attrs->state = ATTRS_RESTORED;
        return err;
}

bool migration_has_overridden(const struct store *store)
{
        return mode_override_count() != store->journal->overrides_at_sync;
}

/* The records must go before a new inode can get the number of one that they name. */
int migration_drop_unclaimed(const struct store *store)
{
        struct journal *journal = store->journal;
        for (size_t i = 0; i < journal->attrs_count; i++)
                if (journal->attrs[i].state == ATTRS_RECOVERED)
                        journal->attrs[i].state = ATTRS_RESTORED;
        journal->xattr.name[0] = '\0';
        journal->xattr.length = 0;
        return journal->attrs_count ? migration_sync(store) : 0;
}
