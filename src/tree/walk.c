#include "tree/walk.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* More than a tick of the clock that stamps files. */
#define TICK_MICROSECONDS 20000

#define VANISHED 1

char *walk_path(const struct walk_entry *entry, enum path_kind kind)
{
        const struct walk *walk = entry->dir->walk;
        const struct raw_dirent *item = entry->item;
        const char *name = !item                                 ? NULL
                           : kind == PATH_BACKING && item->entry ? item->entry
                                                                 : item->name;
        char unknown[NAME_MAX + sizeof("[]")];
        if (item && !name && snprintf(unknown, sizeof(unknown), "[%s]", item->entry) > 0)
                name = unknown;
        return inode_path(entry->dir->inode, walk->top_inode, kind,
                          kind == PATH_PLAIN ? walk->top : "", name);
}

char *walk_relative_path(const struct walk_entry *entry)
{
        return inode_path(entry->dir->inode, entry->dir->walk->top_inode, PATH_PLAIN, "",
                          entry->item ? entry->item->name : NULL);
}

void walk_report(const struct walk_entry *entry, enum finding finding, const char *format, ...)
{
        va_list values;
        char *text, *path = walk_path(entry, PATH_PLAIN);
        va_start(values, format);
        if (vasprintf(&text, format, values) < 0)
                text = NULL;
        va_end(values);
        reporter_say(entry->dir->walk->reporter, finding, path ? path : "?",
                     text ? text : "out of memory");
        free(text);
        free(path);
}

void walk_fail(const struct walk_entry *entry, const char *action, int err)
{
        walk_report(entry, FINDING_FAILURE, "cannot %s: %s", action, error_text(err));
}

bool walk_is_doubtfully_empty(const struct inode *dir, const struct listing *listing)
{
        return inode_store(dir)->fs.remote && listing->id_file == ID_FILE_MISSING &&
               listing->count == 0;
}

bool walk_doubts_emptiness(struct walk_dir *dir)
{
        bool doubts = walk_is_doubtfully_empty(dir->inode, dir->listing);
        if (doubts)
                walk_report(DIR_ITSELF(dir), FINDING_NOTE,
                            "it lists as empty, without even its id file, so the old keys are "
                            "kept; if it is empty, 'xoofs check --repair --drop-old-keys' drops "
                            "them");
        return doubts;
}

static bool has_same_ctime(const struct stat *a, const struct stat *b)
{
        return a->st_ctime == b->st_ctime && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

bool walk_has_vanished(const struct walk_entry *entry, int err)
{
        /* A directory above it may be what has gone. */
        bool has_vanished = false;
        for (struct walk_entry at = *entry; err == -ESTALE && (at.item || at.dir->parent);) {
                struct walk_dir *dir = at.item ? at.dir : at.dir->parent;
                struct inode *inode;
                struct stat st;
                err = dir_get(dir->inode, at.item ? at.item : at.dir->item, &inode, &st);
                inode_unref(inode);
                has_vanished = err ? err == -ENOENT : !has_same_ctime(&st, &at.st);
                at = *DIR_ITSELF(dir);
        }
        if (has_vanished)
                entry->dir->walk->has_missed = true;
        return has_vanished;
}

static void fail(const struct walk_entry *entry, const char *action, int err)
{
        const struct walk_ops *ops = entry->dir->walk->ops;
        (ops->fail ? ops->fail : walk_fail)(entry, action, err);
}

static void report_if_incomplete(const struct walk_entry *entry, const struct listing *listing)
{
        if (listing->incomplete && !entry->dir->walk->ops->fail)
                walk_report(entry, FINDING_FAILURE, "its filesystem has listed only a part of it");
}

int walk_list_anew(struct walk_dir *dir)
{
        struct listing *listing;
        int err = dir_list(dir->inode, &listing);
        if (err) {
                fail(DIR_ITSELF(dir), "read the directory", err);
                return err;
        }
        if (!dir->listing->incomplete)
                report_if_incomplete(DIR_ITSELF(dir), listing);
        free(dir->listing);
        dir->listing = listing;
        return 0;
}

static void free_dir(struct walk_dir *dir)
{
        inode_unref(dir->mirror);
        inode_unref(dir->inode);
        free(dir->listing);
        free(dir);
}

void walk_dir_ref(struct walk_dir *dir)
{
        dir->users++;
}

void walk_dir_unref(struct walk_dir *dir)
{
        while (dir && --dir->users == 0) {
                struct walk_dir *parent = dir->parent;
                if (dir->walk->ops->leave)
                        dir->walk->ops->leave(dir);
                free_dir(dir);
                dir = parent;
        }
}

static int list_one(const char *name, struct listing **listing)
{
        *listing = calloc(1, sizeof(**listing) + sizeof(struct raw_dirent));
        if (!*listing)
                return -ENOMEM;
        (*listing)->count = 1;
        (*listing)->items[0].name = name;
        return 0;
}

/* Opens the directory that an entry is, or with start the top one. NULL if it is passed over. */
static struct walk_dir *open_dir(const struct walk_entry *entry, const struct location *start)
{
        struct walk *walk = entry->dir->walk;
        struct walk_dir *dir = malloc(sizeof(*dir));
        if (!dir) {
                fail(entry, "read the directory", -ENOMEM);
                return NULL;
        }
        *dir = (struct walk_dir){ walk, start ? NULL : entry->dir, entry->item,
                                  inode_ref(entry->inode), .users = 1 };

        int err = inode_stat(dir->inode, &dir->st);
        if (!err)
                err = start && start->entry ? list_one(start->name, &dir->listing)
                                            : (walk->as_shown ? dir_list_shown : dir_list)(
                                                      dir->inode, &dir->listing);
        if (err && !walk_has_vanished(entry, err))
                fail(entry, "read the directory", err);
        if (!err)
                report_if_incomplete(entry, dir->listing);
        if (err || (walk->ops->enter && !walk->ops->enter(dir))) {
                free_dir(dir);
                return NULL;
        }
        if (dir->parent)
                walk_dir_ref(dir->parent);
        return dir;
}

static bool is_excluded(const struct walk_entry *entry, bool is_dir)
{
        const struct exclusions *exclusions = entry->dir->walk->exclusions;
        if (exclusions_are_empty(exclusions) || !entry->item->name)
                return false;
        char *path = walk_relative_path(entry);
        if (!path)
                fail(entry, "look at it", -ENOMEM);
        bool excluded = !path || exclusions_match(exclusions, path, is_dir);
        free(path);
        entry->dir->has_excluded |= excluded;
        return excluded;
}

static int look_at(struct walk_entry *entry)
{
        struct inode *dir = entry->dir->inode;
        return (inode_store(dir)->followed ? dir_get_shown : dir_get)(dir, entry->item,
                                                                      &entry->inode, &entry->st);
}

/* Only a whole listing shows that an entry has gone. */
static bool may_still_be_listed(const struct walk_entry *entry)
{
        struct listing *listing;
        int err = (entry->dir->walk->as_shown ? dir_list_shown : dir_list)(entry->dir->inode,
                                                                           &listing);
        if (err)
                return err != -ENOENT && err != -ESTALE;
        bool is_listed = listing->incomplete;
        FOR_EACH_ITEM(item, listing)
                is_listed |= item->entry && strcmp(item->entry, entry->item->entry) == 0;
        free(listing);
        return is_listed;
}

/* For a listed entry that a lookup has not found. Mostly it has been removed meanwhile, but a
 * damaged directory or a server can also list what it cannot look up. Returns VANISHED or what
 * look_at does. Only the first such entry of a directory costs a second listing. */
static int look_again(struct walk_entry *entry)
{
        struct walk_dir *dir = entry->dir;
        struct stat before, after;
        if (dir->walk->ops->allows_stale_listings || inode_store(dir->inode)->mounted ||
            dir->is_changing || entry->item->class != ENTRY_LISTED || !entry->item->entry)
                return VANISHED;
        if (dir->has_lost_entries)
                return -ENOENT;

        if (inode_stat(dir->inode, &before) == 0 && may_still_be_listed(entry)) {
                int err = look_at(entry);
                if (err != -ENOENT)
                        return err;
                usleep(TICK_MICROSECONDS);
                dir->has_lost_entries =
                        inode_stat(dir->inode, &after) == 0 && has_same_ctime(&before, &after);
        }
        dir->is_changing = !dir->has_lost_entries;
        return dir->is_changing ? VANISHED : -ENOENT;
}

/* Visits the next entry. Returns the directory to go on in. */
static struct walk_dir *visit_next(struct walk_dir *dir)
{
        struct walk_entry entry = { .dir = dir, .item = &dir->listing->items[dir->next++] };

        /* If it can be helped, what is excluded is not even looked at: it may be a dead mount. */
        bool has_type = entry.item->type != DT_UNKNOWN;
        if (has_type && is_excluded(&entry, entry.item->type == DT_DIR))
                return dir;
        int err = look_at(&entry);
        if (err == -ENOENT)
                err = look_again(&entry);
        if (err == VANISHED)
                dir->walk->has_missed = true;
        if (!has_type && is_excluded(&entry, err || S_ISDIR(entry.st.st_mode)))
                err = VANISHED;
        if (err < 0)
                fail(&entry, "look at it", err);
        struct walk_dir *child =
                !err && dir->walk->ops->visit(&entry) ? open_dir(&entry, NULL) : NULL;
        inode_unref(entry.inode);
        return child ? child : dir;
}

void walk_run(struct walk *walk, const struct location *start)
{
        struct walk_dir top = { .walk = walk, .inode = start->dir };
        walk->top_inode = start->dir;
        struct walk_dir *dir = open_dir(DIR_ITSELF(&top), start);
        while (dir) {
                struct walk_dir *parent = dir->parent;
                if (dir->next < dir->listing->count && !walk->is_over && !walk->reporter->stop) {
                        dir = visit_next(dir);
                } else {
                        walk_dir_unref(dir);
                        dir = parent;
                }
        }
        pool_free(walk->pool);
        walk->pool = NULL;
}

struct submission {
        struct walk_entry entry;
        walk_job *job;
};

static void run_submission(void *argument)
{
        struct submission *submission = argument;
        if (!submission->entry.dir->walk->reporter->stop)
                submission->job(&submission->entry);
        inode_unref(submission->entry.inode);
        walk_dir_unref(submission->entry.dir);
        free(submission);
}

void walk_submit(const struct walk_entry *entry, walk_job *job)
{
        struct walk *walk = entry->dir->walk;
        if (!walk->pool)
                walk->pool = pool_new(pool_cores());
        struct submission *submission = walk->pool ? malloc(sizeof(*submission)) : NULL;
        if (!submission) {
                walk_fail(entry, "work on it", -ENOMEM);
                return;
        }
        *submission = (struct submission){ *entry, job };
        inode_ref(entry->inode);
        walk_dir_ref(entry->dir);
        pool_submit(walk->pool, run_submission, submission);
}

void walk_wait(struct walk *walk)
{
        if (walk->pool)
                pool_wait(walk->pool);
}

static bool add_size(struct walk_entry *entry)
{
        if (entry->item->class == ENTRY_LISTED && S_ISREG(entry->st.st_mode))
                reporter_advance(entry->dir->walk->reporter, (uint64_t)entry->st.st_size);
        return entry->item->class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode);
}

uint64_t walk_measure(const struct location *start, const struct exclusions *exclusions)
{
        static const struct walk_ops ops = { .visit = add_size };
        struct reporter counter = { 0 };
        walk_run(&(struct walk){ &ops, &counter, .top = "", .exclusions = exclusions,
                                 .as_shown = true },
                 start);
        return counter.bytes_done;
}
