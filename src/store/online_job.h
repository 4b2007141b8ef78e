/* Moving one file or symlink to the target's keys while programs use it. Its replica is built in
 * the staging directory, becomes its shadow, and then takes its place within the same inode.
 *
 * Steps return 0 or an error. -ESTALE says that the file has gone, or is to be tried again. */
#ifndef STORE_ONLINE_JOB_H
#define STORE_ONLINE_JOB_H

#include "store/rekey_space.h"
#include "store/staging.h"

struct online_job {
        struct inode *old; /* the job's owner has a reference */
        bool is_spread;    /* over the pool; its steps are then for the main thread */

        /* The rest is set on the way. */
        struct stat st;
        bool is_abrupt, is_split, is_released;
        uint64_t counted; /* bytes already shown as progress */
        int err;
        const char *obstacle; /* with err: why the file cannot be converted, now or later */

        /* Private. */
        struct replica *replica;
        unsigned number; /* of its names in the staging directory */
        struct old_name *names;
        size_t name_count, published;
        bool has_anchor;
        bool was_nameless; /* and so its replica was made without a name too, as only such a file
                              can get one */
        int old_fd;        /* keeps the old form from being freed in a pause; or 0, or -1 */
};

typedef int online_step(const struct rekey *r, struct staging *staging, struct online_job *job);

/* Makes the replica, which is empty unless it is a symlink. For any thread. */
online_step online_prepare;

/* In a pause: from here on, programs change the replica too. */
online_step online_attach;

/* These take about limit bytes of content from an offset on, and return where the next begin, which
 * at the end is ONLINE_END. Between the two comes a sync. For any thread. */
#define ONLINE_END INT64_MAX
off_t online_copy(const struct rekey *r, struct online_job *job, off_t from, off_t limit);
off_t online_compare(const struct rekey *r, struct online_job *job, struct extent range,
                     off_t limit);

static inline int error_in(off_t outcome)
{
        return outcome < 0 ? (int)outcome : 0;
}

int online_sync_replica(struct online_job *job);

/* In a pause, before a save: holds the times of the directories that the switch will change. */
online_step online_foresee;

/* In a pause: gives the replica a shadow for each of the file's names that is known. */
online_step online_publish;

/* Call after syncing the shadows, and sync again afterwards. For a file with several names, marks
 * the replica as complete: a crash may leave some names converted, and the rest then have to
 * follow. */
online_step online_anchor;

/* In a pause: removes the old names, and gives the inode the replica's content. */
online_step online_release;

/* In a pause, after syncing the switch, or after a failure: removes the mark. Sync afterwards, or a
 * power cut could put the replica in the place of whatever programs give one of its names next. */
online_step online_unanchor;

/* In a pause, also after a failure: lets programs have the file again. */
online_step online_detach;

/* Last, on any thread. */
void online_job_free(struct online_job *job);

/* In a pause: renames a directory or a special file. Returns how many names it has converted. */
int online_rename(struct staging *staging, struct inode *inode, const char **obstacle);

/* Whether an inode has a name that the migration is to convert. */
bool online_is_due(struct inode *inode);

/* The keys of a file or symlink that an earlier migration has left behind, or NULL. */
const struct keyset *online_previous_keys_of(const struct inode *inode);

/* Gives references to the open files of O_TMPFILE under the source's keys, which no walk meets, and
 * which could get no name once those keys have gone. Returns how many there are. */
ssize_t online_list_nameless(struct store *store, struct inode ***inodes);

/* How many jobs the descriptors suffice for. */
size_t online_job_limit(const struct store *store);

#endif
