/* Looking through a volume for damage, and repairing what can be repaired. A directory is marked
 * once a repair has changed it, and its sum counts the entries that have got new names. */
#ifndef TREE_CHECK_CHECK_H
#define TREE_CHECK_CHECK_H

#include "session/session.h"
#include "tree/links.h"

struct check {
        struct walk walk; /* its user sets the reporter and the top */
        bool repair;      /* needs a writable store that is not being migrated */

        bool names_only;     /* reads no content, and so salvages none */
        bool drops_old_keys; /* the user gives up what may be out of sight */
        const struct location
                *start; /* what to check; the walk's top says how to call its directory */
        const uint8_t
                *old_master; /* a replaced master key that late entries may be under, or NULL */

        /* Results. */
        unsigned long directories, entries; /* entries leaves out directories */
        atomic_bool needs_previous;         /* something may still be under previous keys */

        struct session *session;
        bool had_previous;
        struct links salvaged; /* each file's replacement */
        struct links sound;    /* files that need not be read again */
        struct pool *readers;  /* for large files, since the walk's jobs cannot use its own pool */
};

static inline struct check *check_of(const struct walk_dir *dir)
{
        return (struct check *)dir->walk;
}

static inline const struct keyring *ring_of(const struct walk_entry *entry)
{
        return &inode_store(entry->dir->inode)->ring;
}

/* names.c: reports or repairs a directory's id file and the entries that a listing hides, and then
 * takes the listing anew. */
void check_names(struct walk_dir *dir);

/* late_keys.c: adds to the previous keys those of entries that another machine wrote before it
 * heard of a migration, and then takes the listing anew. */
void check_late_keys(struct walk_dir *dir);

/* verify.c, which only reads. The inode has been given the keys of its content. */
void verify_file(struct walk_entry *entry);
void verify_symlink(const struct walk_entry *entry);
void verify_xattrs(const struct walk_entry *entry);

/* salvage.c: moving what a migration left behind to the present keys. */

/* Whether salvaging the entry would put zeros in the place of damaged sectors. */
bool salvage_is_lossy(struct walk_entry *entry);

/* Replaces a file or symlink whose content is under previous keys, and the entry's inode with it.
 * What cannot be read at all stays as it is. */
void salvage_content(struct walk_entry *entry);
void salvage_xattrs(const struct walk_entry *entry);

/* A mount reads content with the keys of its name. So each entry of the directory that has been
 * renamed and not salvaged gets its name under the keys of its content. */
void salvage_put_back(struct walk_dir *dir);

/* check.c: reports each finding, those about the configuration's copies first. All repairs are
 * durable on return. copies is their state from before the session began writing. */
void check_run(struct check *check, struct session *session, enum copy_state copies);

/* After a repair, drops the previous keys if nothing needs them. An error is as in session.h. */
int check_settle_previous_keys(const struct check *check, struct session *session);

#endif
