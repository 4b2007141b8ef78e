/* The state that a migration keeps beside the tree: from its beginning, through each run, to its
 * end. */
#ifndef STORE_MIGRATION_H
#define STORE_MIGRATION_H

#include "store/inode.h"
#include "volume/volume.h"

/* How far an unfinished migration has come. Needs no secret, so the figures are not authenticated.
 * Returns false if there are none. */
bool migration_read_progress(const struct volume *volume, struct migration_progress *progress);

bool migration_has_journal(const struct volume *volume);

/* Whether a large file is half converted. Without the migration's keys it would read as zeros. */
bool migration_has_split_file(const struct volume *volume);

/* Whether the journal is that of a migration to these settings and this master key. If so, gives
 * the migration's id. */
bool migration_identify(const struct volume *volume, const uint8_t master[MASTER_KEY_SIZE],
                        const struct settings *target, uint8_t id[MIGRATION_ID_SIZE]);

/* Clears away what a migration leaves if it is killed just before it has begun or just after it has
 * ended. For any command that writes to a volume which is not migrating, before it writes. */
void migration_tidy(const struct volume *volume);
bool migration_left_traces(const struct volume *volume);

/* Durably keeps the root's times and the plan's count, and then records the migration in the
 * configuration. An error is left in the volume. */
int migration_begin(struct volume *volume, const struct settings *target,
                    const struct slot_request *new_key, uint64_t planned_entries,
                    struct migration_mode mode);

/* Turns a cancelled migration round, once nothing is half converted. pins is as for
 * volume_reverse_migration. An error is left in the volume. */
int migration_reverse(struct volume *volume, bool pins);

/* Whether a mount has worked on the unfinished migration. Needs no configuration. */
bool migration_was_online(const struct volume *volume);

/* Returns 1 if there is a journal. An error is left in the volume. */
int migration_load_journal(struct journal *journal, struct volume *volume);

/* What the runs so far have left. */
struct migration_history {
        struct migration_progress progress;
        uint64_t planned_entries;
        bool is_untouched; /* nothing has been converted, so there is no shadow */
};

/* Opens the journal for a run, and lets the store write. An error is left in the volume. Closing
 * may follow a failure too. After a failed run, give it the progress to save. */
int migration_open(struct store *store, struct volume *volume, struct migration_history *history);
int migration_close(struct store *store, const struct migration_progress *progress);

/* The rest need an open journal, and are for one thread. */

int migration_save(const struct store *store, const struct migration_progress *progress);

/* Makes everything so far durable, and drops the saved attributes that have been restored. */
int migration_sync(const struct store *store);

/* To change a directory, or without a crash costing its mode to read a file: hold its attributes,
 * save, do it, and restore them. Without a name, the inode is the directory itself. */
int migration_hold_attrs(struct inode *dir, const char *name, const struct stat *st);
int migration_restore_attrs(struct inode *dir, const char *name, struct inode *inode);

/* Whether any entry has had its mode overridden since the last sync. */
bool migration_has_overridden(const struct store *store);

/* Gives up what an interrupted run saved of entries that have not been met since. */
int migration_drop_unclaimed(const struct store *store);

#endif
