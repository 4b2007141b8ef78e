/* Copying a tree out of a volume or into one. */
#ifndef TREE_COPY_TRANSFER_H
#define TREE_COPY_TRANSFER_H

#include "tree/copy/overlap.h"
#include "tree/links.h"

struct transfer {
        struct walk walk;              /* its user sets the reporter, exclusions and top */
        const struct location *source; /* a directory, whose contents are copied, or one entry */
        const struct location *target; /* a directory; if it was made, it becomes like the source */
        const struct overlap *overlap;
        const char *target_name; /* for messages */
        bool overwrite;
        bool update; /* leaves a copy of the same size and time, and without overwrite a newer
                      * one */
        bool delete; /* removes what the source lacks; the source must be a directory */

        /* If set, is told what would be done, and nothing is. The target's dir may then be NULL. */
        void (*on_plan)(const char *action, const char *path, bool is_dir);

        /* Results. */
        atomic_ulong entries; /* copied, directories aside */
        atomic_ulong current; /* not copied, as their copies are up to date */
        atomic_ulong removed;
        atomic_ulong in_the_way;      /* left out because their names are taken */
        atomic_ulong lost_owners;     /* entries whose owner or group we may not set */
        atomic_ulong lost_properties; /* modes, times and attributes that the target refused */

        /* Private. */
        enum {
                PASS_ONLY,
                PASS_BEFORE_REMOVAL,
                PASS_AFTER_REMOVAL, /* copies only what is missing */
        } pass;
        atomic_ulong blocked; /* entries that wait for the removal of what has their name */
        atomic_bool source_failed;
        struct links copies, current_copies; /* made now, and found up to date */
        pthread_mutex_t sync_lock;
        int sync_error;       /* the first one; needs sync_lock */
        pthread_mutex_t lock; /* guards the rest */
        struct draft *drafts; /* that are whole, and wait for a sync */
        uint64_t draft_count, draft_bytes;
};

static inline struct transfer *transfer_of(const struct walk_dir *dir)
{
        return (struct transfer *)dir->walk;
}

/* copy.c: goes on past what fails, and reports it. An entry gets its name only when it is whole and
 * durable, and everything is durable on return. */
void copy_run(struct transfer *transfer);

/* Whether a directory of the plain side is the volume itself. */
bool transfer_meets_volume(const struct transfer *transfer, struct inode *dir,
                           const struct stat *st);

/* For an entry whose name is a directory's on one side only. Returns false if a dry run is to take
 * the name for free. */
bool transfer_is_blocked(const struct walk_entry *entry, const char *complaint);

void transfer_plan(const struct transfer *transfer, const char *action,
                   const struct walk_entry *entry, bool is_dir);

/* prune.c: returns false if it has removed nothing, or has been stopped. */
bool prune_run(struct transfer *transfer);

enum claim {
        CLAIM_FREE,
        CLAIM_REPLACE,
        CLAIM_CURRENT, /* the name is that of a copy which is up to date */
        CLAIM_LOST,    /* the entry is not copied, and the reason has been reported */
};

/* claim.c: for an entry that is not a directory. With CLAIM_CURRENT, gives a reference to the
 * copy. */
enum claim claim_name(const struct walk_entry *entry, struct inode **current);

/* claim.c: properties_copy(), unless the copy has the mode, the owner and the time already. */
void properties_update(const struct walk_entry *entry, struct inode *copy);

/* properties.c: gives a copy its original's owner, attributes, mode and times. What we may not set,
 * or the target cannot hold, is counted in the transfer. Other failures are reported. */
void properties_copy(const struct walk_entry *entry, struct inode *copy);

#endif
