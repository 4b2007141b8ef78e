/* What an online migration keeps beside the tree: STAGING_DIR, where it builds replicas, and the
 * journal. And its pauses, in which it changes the tree while no request runs. */
#ifndef STORE_STAGING_H
#define STORE_STAGING_H

#include "store/canary.h"
#include "store/inode.h"
#include "util/hash_table.h"
#include "volume/volume.h"

struct staging {
        struct store *store;

        /* Private. */
        struct inode *dir;
        atomic_uint last_name;
        struct journal *journal;
        struct canaries next_canaries; /* chosen, and not yet durable; under the journal's lock */

        struct inode *touched; /* the directory whose times are to be put back */
        struct timespec times[2];
        struct hash_table unsynced; /* directories, each with a reference */
};

/* Whether a writable mount or an online run has ended without closing its staging. */
bool staging_was_left_open(const struct store *store);

/* For a staging that is zeroed or removed: loads the journal. If the root's file is there, takes
 * the count of the plan from it and puts the root's times back. An error is left in the volume.
 * Closing must follow, after a failure too. */
int staging_load(struct staging *staging, struct store *store, struct volume *volume,
                 struct migration_progress *progress, uint64_t *planned_entries);

/* Makes the directory and the journal, unless that has been done. Drops the root's file even if it
 * fails. */
int staging_open(struct staging *staging);

/* In a pause. The root's file must be gone before programs run, as they would outdate it. */
void staging_drop_root_file(struct staging *staging);

/* Removes the replicas that an earlier run has left. */
int staging_clear(struct staging *staging);

/* With is_clean, records that the next run need not repair the tree, and keeps the count for it. */
void staging_close(struct staging *staging, uint64_t planned_entries, bool is_clean);

/* In a pause for the root, before the migration ends or turns: removes the directory, and closes.
 */
int staging_remove(struct staging *staging, uint64_t planned_entries);

/* Closes the gate, and opens it again. Programs see no change of a touched directory's times. */
void staging_pause(struct staging *staging);
void staging_touch(struct staging *staging, struct inode *dir);
void staging_resume(struct staging *staging);

/* So that a crash does not cost them either, the times of a directory or of the split file are
 * held, in a pause, and saved before the pause that disturbs them. A failure is left to the next
 * save. */
void staging_hold_times(struct staging *staging, struct inode *inode);
void staging_hold_parents(struct staging *staging, struct inode *inode);
void staging_save_times(struct staging *staging);

/* All that for one inode, and then a pause. */
void staging_pause_for(struct staging *staging, struct inode *inode);

/* Before the first request: puts back the time, and a directory's mode, that an earlier run has
 * saved, if it can. A directory needs a sync of everything after that. */
void staging_recover_times(struct staging *staging, struct inode *inode);

/* Gives up the saved times that have durably been put back, as saving the progress does too. */
int staging_drop_times(struct staging *staging);
bool staging_holds_many_times(const struct staging *staging);

/* Makes the changes in all touched directories durable. all says that the whole filesystem may be
 * synced, which is quicker unless programs are writing. */
int staging_sync(struct staging *staging, bool all);

int staging_save_progress(struct staging *staging, const struct migration_progress *progress);

/* Durably records that the split file may be gone. For any thread. */
int staging_doubt_split(struct staging *staging);

/* Before a program punches or cuts off content of the split file: durably withdraws the canaries,
 * if one lies there. Needs the replica's lock. */
int staging_spare_canaries(struct staging *staging, const struct file *old, struct extent range);

/* For the store: a name in the directory. */
#define ANCHOR_PREFIX "complete-"
void staging_name(char entry[NAME_MAX + 1], const char *prefix, unsigned number);

/* Runs a function that needs store->journal on a directory, in a pause. */
int staging_with_journal(struct staging *staging, int (*function)(struct inode *),
                         struct inode *dir);

#endif
