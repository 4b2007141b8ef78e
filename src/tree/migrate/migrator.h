/* The state that the parts of a migration share. Only one thread changes it. */
#ifndef TREE_MIGRATE_MIGRATOR_H
#define TREE_MIGRATE_MIGRATOR_H

#include "session/session.h"
#include "store/probe.h"
#include "store/rekey.h"
#include "tree/walk.h"
#include "util/hash_table.h"

/* The work that is left, and what stands in its way. */
struct migration_plan {
        uint64_t entries, bytes;
        uint64_t space_needed, space_free;
        uint64_t inodes_needed, inodes_free;
        uint64_t growth;             /* of space_needed: what the new layout keeps */
        uint64_t shared_files;       /* have hard links outside the volume */
        uint64_t shared_bytes;       /* of space_needed: their copies */
        uint64_t largest_whole;      /* of space_needed: a large file that must be copied whole */
        uint64_t extent_bytes;       /* of space_needed: an extent that is freed only as a whole */
        uint64_t lower_bytes;        /* of space_needed: files in an overlay's lower layer */
        uint64_t irregular;          /* conflict copies and the like, which will stay */
        uint64_t closed_directories; /* are not counted, as looking inside needs a change of mode */
};

/* A folder can hold a stray in each directory, and they are only worth a note. */
#define STRAYS_NAMED 10

struct migration_result {
        uint64_t entries, bytes; /* converted by this run */
        uint64_t left_behind, strays;
        bool is_short;    /* the last pass did not meet everything, so the old keys are kept */
        uint64_t missing; /* how many of the entries that the plan counted, as far as is known */
        double seconds;
};

struct migrator {
        struct walk walk; /* the one under way */
        struct rekey rekey;
        struct session *session;
        struct keyset *planned_keys; /* the target's, until the migration has begun */
        bool new_key;
        bool is_running;   /* otherwise it only plans, and nothing may change */
        bool is_untouched; /* nothing has been converted yet, so there is no shadow */

        bool may_be_unsettled; /* entries were out of sight while it settled */
        bool only_settles;     /* it converts no more than what an earlier run has left half done */
        struct online *online; /* if the migration is an online one, of which this is a part */
        double marked_at;      /* when the rate was last told, and the bytes done by then */
        uint64_t marked_bytes;
        double rate;

        bool has_probe;
        struct probe probe;

        struct plan *plan;
        struct batch *batch;
        struct hash_table staying; /* old inodes that cannot be converted, each with the reason */
        uint64_t planned_entries;  /* that the last pass must meet */

        /* What the last pass has found. */
        uint64_t met, still_due;
        struct hash_table named; /* online, while it runs: the numbers of the inodes that stay */
        bool needs_old_keys, saw_incomplete_listing, saw_doubtful_listing;
        unsigned seconds_waited;

        struct migration_result result;
        int error; /* the first failure */
};

static inline struct migrator *migrator_of(const struct walk_dir *dir)
{
        return (struct migrator *)dir->walk;
}

/* Whether a cancel has turned the migration round. */
static inline bool migrator_is_reversed(const struct migrator *m)
{
        return m->session->volume.config.migration.mode.cancel == CANCEL_REVERSED;
}

/* Walks the whole volume, up to the first failure or a stop, and returns that. */
int migrator_walk(struct migrator *m, const struct walk_ops *ops);

/* Reports the error that a function of volume.h or session.h has left in the volume, and returns
 * it. */
int migrator_pass_on(struct migrator *m, int kind);

/* Tells `xoofs status` of the rate. Stops the run if another command wants to cancel it. */
void migrator_keep_in_touch(struct migrator *m);

/* Keeps the first run's totals, and counts as done whatever the plan no longer finds to do. */
void migrator_start_progress(struct migrator *m, const struct migration_plan *left);

/* After the last pass: an entry that was not met may only be out of sight, and need the old
 * keys. */
void migrator_judge_shortfall(struct migrator *m);
enum old_keys migrator_old_keys(const struct migrator *m);

/* For walk_ops, and for visitors. */
void migrator_walk_fail(const struct walk_entry *entry, const char *action, int err);

/* Both report the first failure only, end the walk, and return err. They speak of an entry of a
 * directory; without a name, of the directory; without a directory, of the volume. An action reads
 * well after "cannot". Failing does nothing for 0. */
int migrator_fail(struct migrator *m, struct inode *dir, const char *name, const char *action,
                  int err);
int migrator_refuse(struct migrator *m, struct inode *dir, const char *name, const char *text,
                    int err);

/* Tells if a job has met a file that ends abruptly. */
void migrator_note_end(struct migrator *m, const struct rekey_job *job);

/* What the backing store allows. It is tried when that is first needed. */
const struct probe *migrator_probe(struct migrator *m);

/* Marks an old inode as one that stays. The reason is not copied. */
int migrator_leave_behind(struct migrator *m, struct inode *inode, const char *reason);

/* Returns the reason, or NULL if the inode does not stay. */
const char *migrator_why_left(struct migrator *m, const struct inode *inode);

/* Whether a listed entry is one for this migration to convert. What an earlier one left behind is
 * not, unless it has no content. */
bool is_old(const struct walk_entry *entry);

/* Whether the entry is one of those that the last pass must meet again before the old keys go. */
bool must_be_met(const struct walk_entry *entry);

/* Save the journal, and sync the store. Both report a failure. */
int migrator_save(struct migrator *m);
int migrator_sync(struct migrator *m);

/* preflight.c: what would keep a migration from ever ending, which has to be found before the
 * volume turns read-only. These fail, and say why, if we could not convert the volume or this old
 * entry. */
int preflight_store(struct migrator *m);
int preflight_entry(const struct walk_entry *entry);

/* convert.c turns old entries into jobs: first a split file and the plan's groups, then the
 * rest. */
int convert_groups(struct migrator *m);
int convert_tree(struct migrator *m);

/* After convert_groups: leaves no shadow. */
int settle_shadows(struct migrator *m);

/* final_check.c: the last pass, which decides whether the old keys can go. Reports what stays. */
int final_check(struct migrator *m);

/* For an inode that stays under these keys, and that a program has moved during that pass. */
void final_check_moved(struct migrator *m, struct inode *inode, const struct keyset *keys);

#endif
