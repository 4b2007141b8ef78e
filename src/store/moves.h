/* What lets a walk miss nothing while programs rename things. An entry can move from where the walk
 * has not been to where it has, so each one that matters is noted for the walk to come back to. */
#ifndef STORE_MOVES_H
#define STORE_MOVES_H

#include "store/inode.h"
#include "util/number_map.h"

/* The table's lock guards this. */
struct moves {
        struct number_map entered; /* the numbers of directories that need no further visit */
        struct inode **noted;      /* references */
        size_t count, room;
        uint64_t departures; /* entries that were removed or renamed, and so may not be met */
        uint64_t arrivals;   /* entries that were made or renamed, since they were last taken */
        bool is_lossy;       /* memory ran out */
};

/* Starts the notes, or with NULL ends them. Needs the gate closed. */
void moves_watch(struct store *store, struct moves *moves);

/* Forgets all but the two counts, for the next walk. */
void moves_reset(struct store *store, struct moves *moves);

/* Returns false if the directory has been entered already, or is newer than the walk. */
bool moves_enter(struct inode *dir);

/* Gives a reference to a noted inode, or NULL. */
struct inode *moves_take(struct store *store);

uint64_t moves_departures(const struct store *store);
uint64_t moves_take_arrivals(const struct store *store);
bool moves_are_lossy(const struct store *store);

/* For the store. The first is for an inode that has got a further or another name under these keys,
 * and the second for any name that has come. No walk enters an alias, so names in one do not count.
 */
void moves_arrive(struct inode *inode, const struct keyset *keys);
void moves_count_arrival(const struct inode *dir, const struct keyset *keys);
void moves_depart(const struct store *store);

/* The first two, for the entry that a rename has just given a name. */
struct backing_fd;
void moves_note_name(struct backing_fd *dir, const char *name);

#endif
