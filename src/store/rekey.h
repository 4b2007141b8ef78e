/* Moving one entry to the target's keys, step by step. The new form is built beside the old one,
 * under its final name, and is its shadow: the old one hides it until that is released.
 *
 * Steps return 0 or an error, and may run on any thread. With is_spread they run on the main one,
 * and spread a file's content over the pool. */
#ifndef STORE_REKEY_H
#define STORE_REKEY_H

#include "store/listing.h"
#include "store/rekey_space.h"

/* For a smaller file, one more trip to the disk would cost as much as all the rest of its work. */
#define READ_BACK_FROM_DISK ((off_t)64 * 1024)

enum rekey_kind {
        REKEY_COPY,      /* a file or symlink: build a shadow, compare, unlink the old */
        REKEY_LINK,      /* one more name of a converted inode: link a shadow, unlink the old */
        REKEY_RENAME,    /* a directory or special file: nothing but its name is enciphered */
        REKEY_DIRECTORY, /* the directory's own id file and attributes */
        REKEY_DISCARD,   /* remove an interrupted run's shadow, or without a name its id file */
        REKEY_ORPHAN,    /* remove the side file of an old entry that has gone */
};

struct rekey_job {
        enum rekey_kind kind;
        struct inode *dir;
        const char *name;
        const struct keyset *keys; /* of the old name */
        bool shares_longname;
        struct inode *old;
        struct stat st; /* of the old entry */

        bool keep_old; /* links to the shadow will follow in later batches */
        bool is_spread;

        /* For REKEY_LINK: the inode to link to, or the job of this batch that builds it. */
        struct inode *source;
        struct rekey_job *source_job;

        /* The rest is set on the way. */
        struct inode *shadow; /* a reference, which the job's owner ends */
        bool made_shadow;
        bool is_abrupt; /* the old file ends abruptly, which the new one will not show */
        bool replaces_id_file, xattrs_remain;
        uint64_t counted; /* bytes already shown as progress */
        int err;
        const char *obstacle; /* with err: why the entry cannot be converted, now or later */
};

typedef int rekey_step(const struct rekey *r, struct rekey_job *job);

/* Nothing is durable yet, and nothing old has changed. */
rekey_step rekey_build;

/* After a sync: deciphers what was built, and compares. */
rekey_step rekey_verify;

/* Makes the links, so that a shadow with several names is always one that has been verified. */
rekey_step rekey_link;

/* After a sync of all that: gives up the old form. */
rekey_step rekey_release;

/* Replaces the release after a failure: removes what was built. */
void rekey_undo(struct rekey_job *job);

/* After a sync of the release: whether the old name has a side file to remove, and its removal. */
bool rekey_frees_longname(const struct rekey_job *job);
void rekey_drop_longname(const struct rekey_job *job);

/* Gives a reference to the shadow of a name, and its attributes. */
int rekey_find_shadow(struct inode *dir, const char *name, struct inode **shadow, struct stat *st);

/* Renames one of a name's two forms, if the hidden one may be no shadow of ours and must be kept.
 * A repair then takes it for a conflict copy. */
int rekey_set_aside(struct inode *dir, const struct raw_dirent *item);

/* Returns more than 0 if a directory's id file or attributes are still under the old keys. */
int rekey_directory_is_due(struct inode *dir);

/* Whether an interrupted run has left a directory's new id file beside the old one. */
bool rekey_has_staged_id(struct inode *dir);

/* Gives a new form the owner, mode and times of the old one, as far as the store keeps them. */
int rekey_copy_attrs(struct inode *new, const struct stat *old);

/* The backing link count. A server is asked, as what the kernel has cached of SMB may be 1 for any
 * file, and 0 once one name has gone. */
ssize_t rekey_count_links(struct inode *inode);

/* Returns err. If that says why the old form cannot be read, it becomes the obstacle. */
int rekey_blame_old(struct rekey_job *job, int err);

/* A shadow's name. If a power cut has lost its side file, that is the name of the old entry in the
 * listing whose shadow it is, or NULL without one. */
const char *rekey_shadow_name(struct inode *dir, struct listing *listing,
                              const struct raw_dirent *shadow);

#endif
