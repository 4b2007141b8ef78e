/* The one walk through a tree, of any depth and without recursion. One thread walks, and may hand
 * slow work on single entries to a pool. */
#ifndef TREE_WALK_H
#define TREE_WALK_H

#include "tree/locate.h"
#include "util/exclusions.h"
#include "util/pool.h"
#include "util/reporter.h"

/* A directory lives until its entries have been visited and all work below it is done. */
struct walk_dir {
        struct walk *walk;
        struct walk_dir *parent;       /* NULL at the top */
        const struct raw_dirent *item; /* in the parent */
        struct inode *inode;
        struct stat st; /* from before it was read */
        struct listing *listing;
        bool has_excluded; /* among the entries so far */

        /* For the walk's user: a reference to the counterpart in another tree, a flag and a sum. */
        struct inode *mirror;
        bool marked;
        uint64_t sum;

        /* Private. */
        size_t next;
        bool is_changing, has_lost_entries; /* known once a lookup has missed */
        atomic_size_t users;
};

struct walk_entry {
        struct walk_dir *dir;
        const struct raw_dirent *item; /* NULL stands for the directory itself */
        struct inode *inode;
        struct stat st;
};

#define DIR_ITSELF(walk_dir)                                                                       \
        (&(struct walk_entry){ (walk_dir), NULL, (walk_dir)->inode, (walk_dir)->st })

/* All but visit may be NULL. */
struct walk_ops {
        /* Called with the listing taken, which it may replace. Returns whether to go on into it. */
        bool (*enter)(struct walk_dir *dir);

        /* Returns whether the entry is a directory to walk into. */
        bool (*visit)(struct walk_entry *entry);

        /* Called last for each directory that was gone into, on any thread. */
        void (*leave)(struct walk_dir *dir);

        /* Takes the walk's own failures, in place of walk_fail. */
        void (*fail)(const struct walk_entry *entry, const char *action, int err);

        /* For a walk that removes entries, or follows one: a share may list those a little longer.
         * Otherwise it is a failure if an entry stays listed and cannot be looked up. */
        bool allows_stale_listings;
};

struct walk {
        const struct walk_ops *ops;
        struct reporter *reporter;
        const char *top;                     /* how messages call the top directory */
        const struct exclusions *exclusions; /* what is never visited; may be NULL */
        bool as_shown;                       /* lists as dir_list_shown does */
        bool is_over;                        /* set by the user, to end the walk */
        atomic_bool has_missed;              /* an entry vanished, and may only have moved */

        /* Private. */
        struct inode *top_inode;
        struct pool *pool;
};

/* Walks a directory, or visits just the entry that is not one. */
void walk_run(struct walk *walk, const struct location *start);

/* For enter: replaces the listing by a fresh one, or reports why not. */
int walk_list_anew(struct walk_dir *dir);

/* For visit: has the job run on some thread, with a copy of the entry. */
typedef void walk_job(struct walk_entry *entry);
void walk_submit(const struct walk_entry *entry, walk_job *job);

/* For visit: waits for all jobs. */
void walk_wait(struct walk *walk);

/* Keeps a directory from being left, even past the end of walk_run. */
void walk_dir_ref(struct walk_dir *dir);
void walk_dir_unref(struct walk_dir *dir);

/* A plaintext path starts with walk->top, and a backing one is relative. Returns a string to be
 * freed, or NULL without memory. */
char *walk_path(const struct walk_entry *entry, enum path_kind kind);

/* The plaintext path without walk->top. */
char *walk_relative_path(const struct walk_entry *entry);

__attribute__((format(printf, 3, 4))) void
walk_report(const struct walk_entry *entry, enum finding finding, const char *format, ...);

/* Reports "cannot ACTION: REASON". */
void walk_fail(const struct walk_entry *entry, const char *action, int err);

/* Whether err only says that an entry has been removed or replaced since it was looked at, as by a
 * mount beside us. A server can give the same error for an entry that is still there. */
bool walk_has_vanished(const struct walk_entry *entry, int err);

/* Only the id file shows that a server's empty listing is a true one. */
bool walk_is_doubtfully_empty(const struct inode *dir, const struct listing *listing);

/* The same for a walk on whose word old keys go. Reports the doubt. */
bool walk_doubts_emptiness(struct walk_dir *dir);

/* The size of all listed regular files that can be reached from start. Reports nothing. */
uint64_t walk_measure(const struct location *start, const struct exclusions *exclusions);

#endif
