/* The walk before the work: it counts, finds the groups of hard links, refuses what we could not
 * convert and, on resuming, puts back the modes and times that the journal holds. */
#ifndef TREE_MIGRATE_PLAN_H
#define TREE_MIGRATE_PLAN_H

#include "tree/migrate/migrator.h"

/* One old name. It holds a reference to its directory. */
struct member {
        struct member *next;
        struct inode *dir;
        bool shares_longname;
        char name[];
};

/* The old names of one file or symlink. They are converted together. */
struct group {
        struct group *next;
        struct member *members;
        uint32_t count, recount; /* beside a mount, a second walk counts again */
        nlink_t links;           /* more than count if some lie outside the volume */
        uint64_t space;          /* of the old form */
        off_t size;
        uint32_t changed; /* a digest of the change time */
        bool has_changed, done;
};

struct plan {
        struct migration_plan figures;
        uint64_t all_entries; /* old and new */
        uint64_t old_space, largest;
        bool may_have_shadows;

        /* Of entries with several links, and of files that may be the split one, in the order
         * found. */
        struct group *groups, **last_group;
        struct hash_table group_of;
        struct group *split; /* the file of the journal's part record, with its name first */
};

/* Sets m->plan, in place of an earlier one. */
int plan_take(struct migrator *m);
void plan_free(struct migrator *m);

/* On the way back from a cancel that missed entries, a shadow may be an original, and what hides it
 * an unfinished copy. So one of each such pair in the directory becomes a conflict copy. Returns
 * false after a failure. */
bool keep_both_forms(struct walk_dir *dir);

/* Returns NULL without memory. */
struct member *member_new(const struct walk_entry *entry);
void member_free(struct member *member);

#endif
