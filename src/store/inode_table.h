/* The inodes that are in use, and the names by which they were found. Private to the store.
 *
 * An entry is known by its name, since backing inode numbers can be reused, shared or changed. A
 * new entry is always a new inode, and two names are one inode only on evidence. */
#ifndef STORE_INODE_TABLE_H
#define STORE_INODE_TABLE_H

#include "store/backing_fd.h"
#include "util/clock.h"
#include "util/hash_table.h"
#include "util/number_map.h"

#include <sys/stat.h>

/* One name of an inode. It holds a reference to the parent. */
struct link {
        struct hash_node node; /* by parent and backing name */
        LIST_ENTRY(link) siblings;
        struct inode *parent, *inode;
        char entry[]; /* the backing name, and after it the plaintext one, empty if unknown */
};

/* The table's lock guards what is neither atomic nor fixed. */
struct inode {
        struct hash_node node; /* its key is the number that programs see */
        struct store *store;
        const struct keyset *keys; /* of the content; NULL in a plain folder */
        LIST_HEAD(, link) links;   /* at most one for a directory */
        struct backing_fd *backing;
        struct listing *aliases; /* of a directory, or NULL: see alias.h */
        uint64_t references;

        /* The backing inode, as last seen. */
        dev_t device;
        ino_t ino;
        union {
                struct {
                        off_t size; /* -1 if it is not known */
                        int64_t seconds;
                } seen;
                uint8_t path_tag[16]; /* of a directory, for saved_attrs.c */
        };
        uint32_t seen_nanoseconds;
        uint32_t birth;
        uint32_t stamp;          /* a digest of the backing mtime, as we last saw it or left it */
        uint32_t change_at_open; /* a digest of the ctime as of which the page cache is right */
        uint32_t link_count;     /* 0 once no name can be taken for one of this inode */

        uint32_t generation; /* tells it from earlier inodes at the same address */
        uint32_t opens, writers;
        struct write_errors errors;
        uint16_t type;
        bool mtime_moved; /* by our writes, from the one that was seen */
        bool is_orphan;   /* it has no name left, so it keeps its descriptor in use */
        bool has_path_tag;
        uint8_t removals;         /* of its names, that are under way */
        bool was_written : 1;     /* since it was last closed by all */
        bool lost_outside : 1;    /* something else has taken its last name */
        bool changed_outside : 1; /* in place, so the kernel's size and pages are wrong */
        bool has_conflict : 1;    /* closing and syncing are to fail */
        bool is_linkable : 1;     /* made by O_TMPFILE, and not given a name yet */
        bool stamp_is_clock : 1;  /* see table_stamp */
        bool is_noted : 1;        /* see moves.h */
        uint8_t weak_references;  /* of the references; see inode_ref_weak */
        atomic_bool is_flagged;
        atomic_bool has_saved_times; /* see saved_times.h */

        /* These change only while the gate is closed: see gate.h. */
        bool is_switching;    /* to its replica; its names must stay, and a sync has to wait */
        uint8_t hidden_links; /* links that a migration has made for itself */
};

/* For gate.c. */
struct gate {
        pthread_rwlock_t lock;
        atomic_uint entries;
        pthread_mutex_t waiting;
        pthread_cond_t opened;
        unsigned openings;
};

/* For vacated.c. The table's lock guards what comes before the mutex. */
struct vacated {
        struct hash_table recent, being_synced;
        bool is_lossy; /* memory ran out, so any name may be one */
        pthread_mutex_t syncing;
        int failure; /* of a sync, until the migration has heard of it */
};

#define NAME_LOCKS 64
#define SHOWN_BITS (1U << 20)

/* That an inode was found to have no attributes, for xattr.c. */
struct xattr_absence {
        uint32_t generation;
        unsigned changes; /* as xattr_changes was before */
        double until;
        bool covers_acls;
};

#define XATTR_ABSENCES 16

struct inode_table {
        pthread_mutex_t lock;
        struct hash_table links, numbers;
        struct fd_cache fds;
        uint32_t generation;
        uint8_t hash_key[16];

        /* Where backing numbers do not last: ours, by name, for as long as the mount once a program
         * has seen them. */
        struct hash_table drawn_numbers;
        uintptr_t last_number;

        struct xattr_absence absences[XATTR_ABSENCES];
        atomic_uint xattr_changes;
        unsigned name_changes; /* by which readdir.c knows that a listing still holds */

        struct hash_table moved_offsets;       /* for readdir.c */
        struct hash_table conflicts, reported; /* for alias.c */
        struct hash_table other_devices;       /* than the root's, of the directories met */

        /* Where backing numbers last: those that stand for others since a migration. */
        struct number_map renumbered;

        atomic_uchar *shown; /* a bit for each number that a program may have seen */

        bool has_made_linkable;
        struct gate gate;
        const struct inode *split;      /* that an online migration has split; changes in a pause */
        struct journal *online_journal; /* for saved_times.c */
        struct moves *moves;            /* while a walk must miss nothing: see moves.h */
        struct vacated vacated;

        pthread_rwlock_t names[NAME_LOCKS];
};

/* A backing entry, as a stat has just found it. */
struct found {
        struct stat st;
        uint32_t birth;
};

/* Sets store->table and store->root. */
int table_open(struct store *store, const struct found *root, size_t descriptors);

/* Frees every inode, referenced or not: the kernel does not forget them one by one at the end. */
void table_close(struct store *store);

void table_lock(const struct store *store);
void table_unlock(const struct store *store);

/* Keeps a directory's backing entries and the links that mirror them in step: taken for reading
 * from the use of a name until the table knows the outcome, and for writing around an unlink or a
 * rename. Whoever has one opens no directory, as that takes the lock of its parent. */
pthread_rwlock_t *names_lock(const struct inode *dir);

/* Returns NULL without memory. */
struct link *link_new(struct inode *parent, const char *entry, const char *name);
const char *link_name(const struct link *link);

/* A hash of a name that stays the same when its directory is forgotten and found again. */
uint64_t table_name_key(const struct inode *parent, const char *entry);

/* A digest of the change time, or 0 if that is so recent that a further change may not move it. */
uint32_t settled_change(const struct stat *st);

/* Whether programs see numbers of ours, as the backing ones do not last. */
static inline bool table_draws_numbers(const struct store *store)
{
        return store->mounted && !store->fs.lasting_numbers;
}

/* The rest need the lock. */

struct link *link_find(const struct inode *parent, const char *entry);

/* Gives a reference to the inode that an entry is. Takes over the link, which is NULL for a file
 * without a name. With *inode set, the entry is a hard link that was just made to it. */
int table_intern(struct store *store, struct link *link, const struct keyset *keys,
                 const struct found *found, bool is_new, struct inode **inode);

void table_unref(struct inode *inode, uint64_t count);

/* Follows an unlink. */
void table_unlink(struct inode *parent, const char *entry);

/* Follows a rename, and takes over the links, which are made beforehand so that nothing can fail.
 * back is for an exchange, and otherwise NULL. */
void table_rename(struct inode *parent, const char *entry, struct link *forth, struct link *back);

/* Drops a name that no longer leads to its inode, or all names of an inode. */
void table_drop_link(struct link *link);
void table_disown(struct inode *inode);

/* Lets an inode without a name close its descriptor. */
void table_end_orphanhood(struct inode *inode);

/* Whether the number, the birth time and the type are all the inode's. */
bool table_is_identical(const struct inode *inode, const struct found *found);

/* The same, by what evidence the store gives. */
bool table_is_same_inode(const struct inode *inode, const struct found *found);

/* Whether an entry is a further name of the inode that has its number, or its new name. */
bool table_is_other_name(const struct inode *inode, const struct found *found);

/* Whether what was found under one of the inode's names is still that inode. If so, or if the store
 * is not mounted and the type is the same, the inode takes on its backing identity. */
bool table_confirm(struct inode *inode, const struct found *found);

/* Makes an inode without a descriptor stand for another entry. Takes over the link. */
void table_rebind(struct inode *inode, struct link *link, const struct keyset *keys,
                  const struct found *found);

/* Makes an inode stand for another's backing entry, and gives it that one's names. */
void table_supplant(struct inode *inode, struct inode *heir, const struct stat *st);

/* Remembers the backing mtime that we have left. Without st, remembers only that it is not later
 * than now, nor much earlier. */
void table_stamp(struct inode *inode, const struct stat *st);

/* Whether a file just made got its mtime from our clock, as table_stamp without st assumes. FAT has
 * no time before 1980, and a store that passes for local may have a server's clock. */
bool table_follows_clock(const struct inode *inode);

/* Remembers the size and the mtime. */
void table_see(struct inode *inode, const struct stat *st);

/* Whether a file's size and mtime are those that we last saw or gave it. */
bool table_is_as_seen(const struct inode *inode, const struct stat *st);

/* The number of an entry that has not been looked up, where backing numbers last. */
uint64_t table_number_of(const struct store *store, dev_t device, ino_t ino);

/* For table_supplant: has the heir's backing inode show under the inode's number. */
void table_pass_number_on(struct inode *inode, struct inode *heir);

/* These need no lock. Only the numbers that have been shown are worth keeping. */
static inline uint64_t table_show_number(const struct store *store, uint64_t number)
{
        atomic_fetch_or_explicit(&store->table->shown[number % SHOWN_BITS / 8],
                                 (uint8_t)(1U << number % 8), memory_order_relaxed);
        return number;
}

static inline bool table_has_shown_number(const struct inode *inode)
{
        uint64_t number = inode->node.key;
        return inode->store->table->shown[number % SHOWN_BITS / 8] >> number % 8 & 1;
}

#endif
