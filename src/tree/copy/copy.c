#include "tree/copy/transfer.h"

#include "store/entry.h"
#include "store/root.h"
#include "tree/copy/draft.h"
#include "util/libc.h"
#include "util/text.h"

#include <stdlib.h>

/* In the map of copies: the first name's job has not ended yet. */
static char pending;

bool transfer_meets_volume(const struct transfer *transfer, struct inode *dir,
                           const struct stat *st)
{
        return S_ISDIR(st->st_mode) && store_is_plain(inode_store(dir)) &&
               overlap_is_volume(transfer->overlap, st);
}

bool transfer_is_blocked(const struct walk_entry *entry, const char *complaint)
{
        struct transfer *transfer = transfer_of(entry->dir);
        if (transfer->pass == PASS_BEFORE_REMOVAL && transfer->on_plan)
                return false;
        if (transfer->pass == PASS_BEFORE_REMOVAL)
                transfer->blocked++;
        else
                walk_report(entry, FINDING_FAILURE, "%s", complaint);
        return true;
}

void transfer_plan(const struct transfer *transfer, const char *action,
                   const struct walk_entry *entry, bool is_dir)
{
        char *path = walk_relative_path(entry);
        transfer->on_plan(action, path ? path : "?", is_dir);
        free(path);
}

/* In a dry run, a directory that is yet to be made has no mirror. */
static int make_mirror(struct walk_dir *dir)
{
        struct stat st;
        dir->marked = true;
        if (!transfer_of(dir)->on_plan)
                return entry_make(dir->parent->mirror, dir->item->name,
                                  &(struct recipe){ .mode = S_IFDIR | S_IRWXU }, &dir->mirror, &st);
        inode_unref(dir->mirror);
        dir->mirror = NULL;
        transfer_plan(transfer_of(dir), "copy", DIR_ITSELF(dir), true);
        return 0;
}

/* A directory is marked if its mirror is to get all its properties. Its sum counts the entries
 * that are named like drafts. */
static bool enter(struct walk_dir *dir)
{
        const struct transfer *transfer = transfer_of(dir);
        FOR_EACH_ITEM(item, dir->listing)
                dir->sum += item->name && starts_with(item->name, DRAFT_PREFIX);
        if (!dir->parent) {
                dir->marked = transfer->target->made && !transfer->source->entry;
                dir->mirror = transfer->target->dir ? inode_ref(transfer->target->dir) : NULL;
                return true;
        }

        struct stat st;
        int err = dir->parent->mirror
                          ? dir_lookup(dir->parent->mirror, dir->item->name, &dir->mirror, &st)
                          : -ENOENT;
        if (!err && !S_ISDIR(st.st_mode)) {
                if (transfer_is_blocked(DIR_ITSELF(dir), "not copied: the target has something of "
                                                         "that name that is not a directory"))
                        return false;
                err = -ENOENT;
        }
        if (err) {
                if (err != -ENOENT || (err = make_mirror(dir)))
                        walk_fail(DIR_ITSELF(dir), "make the directory", err);
                return !err;
        }
        if (transfer_meets_volume(transfer, dir->mirror, &st)) {
                walk_report(DIR_ITSELF(dir), FINDING_FAILURE,
                            "not copied: it would land in the volume itself");
                return false;
        }

        /* Open an existing directory to its owner so that it can be filled. It gets its final mode
         * when the walk leaves it. */
        dir->marked = transfer->overwrite && !transfer->update;
        if ((transfer->overwrite || transfer->update) && !transfer->on_plan &&
            (st.st_mode & S_IRWXU) != S_IRWXU)
                inode_chmod(dir->mirror, (st.st_mode & ALLPERMS) | S_IRWXU);
        return true;
}

static void leave(struct walk_dir *dir)
{
        const struct transfer *transfer = transfer_of(dir);
        if (transfer->on_plan)
                return;
        if (dir->marked)
                properties_copy(DIR_ITSELF(dir), dir->mirror);
        else if (transfer->update && dir->parent)
                properties_update(DIR_ITSELF(dir), dir->mirror);
        int err = inode_is_synced_with_store(dir->mirror) ? 0 : inode_sync(dir->mirror);
        if (err && err != -EACCES)
                walk_fail(DIR_ITSELF(dir), "write the copy to the disk", err);
}

static void pass_over(const struct walk_entry *entry)
{
        if (S_ISREG(entry->st.st_mode) && transfer_of(entry->dir)->pass != PASS_AFTER_REMOVAL)
                reporter_advance(entry->dir->walk->reporter, (uint64_t)entry->st.st_size);
}

static void keep(const struct walk_entry *entry, struct inode *current)
{
        struct transfer *transfer = transfer_of(entry->dir);
        if (transfer->pass == PASS_AFTER_REMOVAL)
                return;
        transfer->current++;
        if (!transfer->on_plan)
                properties_update(entry, current);
}

static void plan_entry(const struct walk_entry *entry)
{
        struct transfer *transfer = transfer_of(entry->dir);
        struct inode *current;
        enum claim claim = claim_name(entry, &current);
        if (claim == CLAIM_CURRENT) {
                keep(entry, current);
        } else if (claim != CLAIM_LOST) {
                transfer_plan(transfer, claim == CLAIM_FREE ? "copy" : "replace", entry, false);
                transfer->entries++;
        }
        inode_unref(current);
}

static void copy_job(struct walk_entry *entry)
{
        struct transfer *transfer = transfer_of(entry->dir);
        struct walk_entry listed = *entry;
        struct inode *copy;
        enum claim claim = claim_name(entry, &copy);
        if (claim == CLAIM_CURRENT) {
                keep(entry, copy);
                links_put(&transfer->current_copies, &listed, copy);
        }
        if (claim == CLAIM_FREE || claim == CLAIM_REPLACE)
                copy = draft_copy(entry, claim == CLAIM_REPLACE);
        else
                pass_over(entry);
        links_put(&transfer->copies, &listed, copy);
        if (listed.st.st_nlink < 2)
                inode_unref(copy);
}

/* Returns false if the entry needs a copy of its own. */
static bool link_to_first_copy(const struct walk_entry *entry)
{
        struct transfer *transfer = transfer_of(entry->dir);
        if (links_get(&transfer->copies, entry) == &pending)
                walk_wait(entry->dir->walk);
        void *first = links_get(&transfer->copies, entry);
        if (!first || first == &pending)
                return false;

        /* If the first name got a new copy, this name's is replaced even if it is up to date, so
         * that the two stay hard links. */
        struct inode *current;
        enum claim claim = claim_name(entry, &current);
        if (claim == CLAIM_CURRENT && first != links_get(&transfer->current_copies, entry))
                claim = CLAIM_REPLACE;
        if (claim == CLAIM_CURRENT)
                keep(entry, current);
        inode_unref(current);

        int err = claim == CLAIM_FREE || claim == CLAIM_REPLACE
                          ? draft_link(entry, first, claim == CLAIM_REPLACE)
                          : 0;
        if (err)
                walk_report(entry, FINDING_NOTE, "cannot be a hard link (%s), so it is copied",
                            error_text(err));
        else
                pass_over(entry);
        return !err;
}

static void report_hidden(const struct walk_entry *entry)
{
        static const struct {
                enum finding finding;
                const char *text;
        } reports[] = {

                [ENTRY_LEFT_BEHIND] = { FINDING_REPAIRABLE,
                                        "not copied: a migration left it behind" },
                [ENTRY_NAMELESS] = { FINDING_REPAIRABLE, "not copied: its name is lost" },
                [ENTRY_UNREADABLE] = { FINDING_FAILURE, "not copied: its name cannot be read" },
                [ENTRY_FOREIGN] = { FINDING_DAMAGE, "not copied: it does not decipher" },
        };
        walk_report(entry, reports[entry->item->class].finding, "%s",
                    reports[entry->item->class].text);
}

static bool visit(struct walk_entry *entry)
{
        struct transfer *transfer = transfer_of(entry->dir);
        if (entry->item->class == ENTRY_LISTED && entry->item->lacks_longname)
                walk_report(entry, FINDING_REPAIRABLE, "its true name is lost");
        if (is_hidden_content(entry->item))
                report_hidden(entry);
        if (entry->item->class != ENTRY_LISTED)
                return false;

        if (S_ISDIR(entry->st.st_mode)) {
                bool skip = transfer_meets_volume(transfer, entry->inode, &entry->st);
                if (skip)
                        walk_report(entry, FINDING_NOTE, "left out, as it is the volume itself");
                return !skip;
        }
        if (transfer->on_plan) {
                plan_entry(entry);
        } else if (entry->st.st_nlink < 2 || !link_to_first_copy(entry)) {
                links_put(&transfer->copies, entry, &pending);
                walk_submit(entry, copy_job);
        }
        return false;
}

static void run_pass(struct transfer *transfer)
{
        walk_run(&transfer->walk, transfer->source);
        drafts_commit(transfer);
        hash_clear(&transfer->copies.map, free);
        hash_clear(&transfer->current_copies.map, free);
}

/* Nothing is removed until the whole source has been read. So an entry that has turned from a file
 * into a directory, or back, waits for a second pass. */
static void copy_and_prune(struct transfer *transfer)
{
        transfer->pass = PASS_BEFORE_REMOVAL;
        run_pass(transfer);
        bool has_pruned = prune_run(transfer);
        transfer->pass = PASS_AFTER_REMOVAL;
        if (transfer->blocked && has_pruned)
                run_pass(transfer);
        else if (transfer->blocked)
                reporter_say(
                        transfer->walk.reporter, FINDING_FAILURE, transfer->target_name,
                        "some entries were not copied: a directory and a file have the same name");
}

void copy_run(struct transfer *transfer)
{
        static const struct walk_ops ops = { .enter = enter, .visit = visit, .leave = leave };
        struct store *target = transfer->on_plan ? NULL : inode_store(transfer->target->dir);
        transfer->walk.ops = &ops;
        transfer->walk.as_shown = true;
        transfer->copies.lock = transfer->current_copies.lock = transfer->lock =
                transfer->sync_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        if (target) {
                target->writable = true;
                target->may_override_mode = false;
                target->others = NO_OTHER_WRITER;
        }
        (transfer->delete ? copy_and_prune : run_pass)(transfer);

        /* The user may delete the originals next, so the copies must be durable. */
        int err = target ? store_sync(target) : 0;
        if (err)
                walk_fail(DIR_ITSELF(&((struct walk_dir){ &transfer->walk,
                                                          .inode = transfer->source->dir })),
                          "write the copy to the disk", err);
}
