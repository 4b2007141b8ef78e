#include "store/vacated.h"

#include "store/inode.h"
#include "store/inode_table.h"
#include "util/sys.h"

#include <stdlib.h>

/* Each batch syncs everything, so it takes a migration that is stuck or slow to get this far. */
#define MOST_NAMES 32768

static uint64_t key_of(const struct inode *dir, const char *name, bool is_under_target)
{
        return table_name_key(dir, name) + is_under_target;
}

/* Needs the mutex. The kernel reports a lost write to one syncfs only, and the migration has to
 * hear of it whichever thread that was. */
static void sync_and_forget(const struct store *store)
{
        struct vacated *vacated = &store->table->vacated;
        table_lock(store);
        if (vacated->being_synced.count == 0) {
                hash_clear(&vacated->being_synced, free);
                vacated->being_synced = vacated->recent;
                vacated->recent = (struct hash_table){ 0 };
        }
        table_unlock(store);

        int err = sys_sync_filesystem(store->fd);
        if (err) {
                vacated->failure = err;
                return;
        }
        table_lock(store);
        hash_clear(&vacated->being_synced, free);
        table_unlock(store);
}

void vacated_add(struct inode *dir, const char *name, const struct keyset *keys)
{
        const struct store *store = dir->store;
        struct vacated *vacated = &store->table->vacated;
        if (!store->ring.target)
                return;
        table_lock(store);
        vacated->is_lossy |=
                map_put(&vacated->recent, key_of(dir, name, keys == store->ring.target), 1) < 0;
        bool is_full = vacated->recent.count >= MOST_NAMES;
        table_unlock(store);
        if (is_full && pthread_mutex_trylock(&vacated->syncing) == 0) {
                sync_and_forget(store);
                pthread_mutex_unlock(&vacated->syncing);
        }
}

int vacated_settle(struct inode *dir, const char *name, const struct keyset *keys)
{
        const struct store *store = dir->store;
        struct vacated *vacated = &store->table->vacated;
        if (!store->ring.target)
                return 0;
        uint64_t key = key_of(dir, name, keys != store->ring.target);
        table_lock(store);
        bool is_due = vacated->is_lossy || map_get(&vacated->recent, key) ||
                      map_get(&vacated->being_synced, key);
        table_unlock(store);
        int err = is_due ? inode_sync(dir) : 0;
        if (is_due && !err) {
                table_lock(store);
                map_put(&vacated->recent, key, 0);
                table_unlock(store);
        }
        return err;
}

/* Only the name that a file was made with can be unsettled, and that stays its first. */
int vacated_settle_file(struct inode *file)
{
        char name[NAME_MAX + 1];
        struct inode *dir = file->store->ring.target ? inode_parent(file, name) : NULL;
        int err = dir ? vacated_settle(dir, name, file->keys) : 0;
        inode_unref(dir);
        return err;
}

int vacated_sync_all(const struct store *store)
{
        struct vacated *vacated = &store->table->vacated;
        pthread_mutex_lock(&vacated->syncing);
        sync_and_forget(store);
        int err = vacated->failure;
        vacated->failure = 0;
        pthread_mutex_unlock(&vacated->syncing);
        return err;
}
