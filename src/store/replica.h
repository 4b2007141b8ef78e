/* The new form of a file that an online migration is converting. Programs go on using the old form,
 * and what they change in the part that is copied is changed in the replica too. Private to the
 * store. */
#ifndef STORE_REPLICA_H
#define STORE_REPLICA_H

#include "store/reach.h"

struct staging;

struct replica {
        struct backing_fd *old, *new; /* both in use */

        /* Set once the replica is the part file, and so may be the only form of the first bytes. */
        struct staging *staging;

        /* Held around each change of either form, and guards what follows it. */
        pthread_mutex_t lock;
        atomic_uint waiting;
        int err; /* why the replica has fallen behind for good */

        /* From here on the new form has only holes. What programs write there is left to the copy,
         * and so takes its space only once. */
        off_t front;
};

/* Makes a replica without its new form. Until it is freed, reading leaves the access time at
 * atime. Freeing takes NULL, and ends the reference to the new form. */
int replica_new(struct inode *old, enum access access, struct timespec atime,
                struct replica **replica);
void replica_free(struct replica *replica);

/* For the migration, which lets programs go first. */
void replica_lock(struct replica *replica);
void replica_unlock(struct replica *replica);

/* Gives the replica the old form's attributes, times included. Needs its lock, or the gate
 * closed. */
int replica_copy_attrs(struct replica *replica);

/* For a program's fsync, if the file has a replica: what is synced must be so in both forms. */
int replica_sync(struct backing_fd *old);

/* Before a file loses a name or its content. If it is the split one, durably records that it may be
 * gone, as its absence would otherwise be damage. */
int replica_give_up(struct inode *inode);

#endif
