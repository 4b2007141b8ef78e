/* What the parts of an online migration share. */
#ifndef TREE_MIGRATE_ONLINE_STATE_H
#define TREE_MIGRATE_ONLINE_STATE_H

#include "store/moves.h"
#include "store/online_job.h"
#include "tree/migrate/migrator.h"

#define MAX_ONLINE_JOBS 2048

/* For a directory, or a special file. */
struct name_job {
        struct rekey_job own; /* of a directory's id file and attributes */
        struct inode *inode;  /* a reference */
        bool is_rename;
};

struct online {
        struct migrator m;
        struct staging staging;
        struct moves moves;

        /* The walk under way, and what it does about an entry that has moved behind it. */
        const struct walk_ops *ops;
        void (*on_moved)(struct online *o, struct inode *inode);

        bool is_repaired, is_cleared, is_counted, searches_widely;
        int search_error;
        bool met_busy_directory;  /* in this pass: the server would not rename one */
        uint64_t planned_entries; /* less the departures, this many have to be met */
        struct migration_plan left;

        struct online_job *jobs, split;
        struct name_job *name_jobs;
        size_t job_count, name_job_count;
        size_t batch_directories; /* about how many the batch will change */
        uint64_t batch_bytes;
        struct hash_table queued, linked; /* inodes; the linked ones wait for all their names */

        unsigned rate_kib, requests;
        double rested_at, busy_until, saved_at;
        double paced_since;
        uint64_t paced_from; /* the bytes done by then */
};

static inline struct online *online_of(const struct walk_dir *dir)
{
        return migrator_of(dir)->online;
}

/* online_walk.c: visits all that is in the tree from its beginning to its end, wherever that
 * moves. */
int online_walk(struct online *o, const struct walk_ops *ops);
int online_walk_with(struct online *o, const struct walk_ops *ops,
                     void (*on_moved)(struct online *, struct inode *));

static inline bool is_shadow(const struct walk_entry *entry)
{
        return entry->item->class == ENTRY_SHADOW && entry->item->name;
}

/* online_repair.c: repair is for after a crash, and unwinding leaves no shadow. */
int online_repair(struct online *o);
int online_unwind(struct online *o);
void online_discard_shadow(const struct walk_entry *entry);

/* online_pace.c: whether programs are at work. Resting leaves them their share, and keeps the
 * rate. */
bool online_is_busy(struct online *o);
void online_rest(struct online *o);

/* What programs have appended to a file during its job is converted without rests and outside the
 * rate, or they could keep ahead for good. online_hurry then takes the place of online_rest. */
void online_hurry(struct online *o, uint64_t bytes);

static inline bool online_is_appended(const struct online_job *job, off_t offset)
{
        return offset >= job->st.st_size;
}

/* online_batch.c. Queueing may run the batch. */
int online_queue(struct online *o, struct inode *inode, const struct stat *st);
int online_queue_nameless(struct online *o, struct inode *inode);
int online_queue_directory(struct online *o, struct inode *dir);
int online_run_batch(struct online *o);
int online_save_progress(struct online *o);

/* The bytes that may be copied between two syncs. */
uint64_t online_step_size(struct online *o);

/* online_steps.c: these take each job that has not failed through a step or several. */
void online_in_pauses(struct online *o, struct online_job *jobs, size_t count, online_step *step);

/* Copies or compares content from an offset to about another. Returns how far it came. */
off_t online_stream(struct online *o, struct online_job *job, struct extent range, bool compares);

/* From verified replicas to detached ones. */
int online_switch(struct online *o, struct online_job *jobs, size_t count);

/* Counts a job's outcome, and returns the error that ends the run, if there is one. */
int online_judge(struct online *o, struct online_job *job);

/* online_large.c: the job o->split. Searching is for before the first request. */
bool online_can_split(struct online *o);
int online_find_split(struct online *o);
int online_convert_large(struct online *o, struct inode *inode);
int online_continue_split(struct online *o, bool goes_back);

/* If the file has been deleted or emptied, gives its space back. That takes no space itself. */
int online_drop_split(struct online *o);

#endif
