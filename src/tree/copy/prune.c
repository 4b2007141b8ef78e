/* Removing from a transfer's target what its source lacks. */
#include "store/entry.h"
#include "tree/copy/draft.h"
#include "util/libc.h"

#include <stdlib.h>
#include <string.h>

/* Two walks: one through the source, which looks for a reason to remove nothing, and one through
 * the target. In that one a directory's mirror is its original, or NULL if it is to go. It is
 * marked once it has been changed, and its sum counts the entries that stay. */
struct prune {
        struct walk walk;
        struct transfer *transfer;
        bool has_entries;
};

static struct prune *prune_of(const struct walk_dir *dir)
{
        return (struct prune *)dir->walk;
}

static void object(const struct walk_entry *entry, const char *action, int err)
{
        (void)action;
        if (!entry->dir->walk->is_over)
                walk_report(entry, FINDING_FAILURE,
                            "nothing is removed, as this cannot be read: %s", error_text(err));
        entry->dir->walk->is_over = true;
}

static bool preflight_dir(struct walk_dir *dir)
{
        if (dir->listing->incomplete)
                object(DIR_ITSELF(dir), NULL, -EIO);
        return true;
}

static bool preflight_entry(struct walk_entry *entry)
{
        struct prune *prune = prune_of(entry->dir);
        if (is_hidden_content(entry->item) || entry->item->lacks_longname)
                object(entry, NULL, ERR_DAMAGED);
        if (entry->item->class != ENTRY_LISTED ||
            transfer_meets_volume(prune->transfer, entry->inode, &entry->st))
                return false;

        prune->has_entries = true;
        int err = S_ISDIR(entry->st.st_mode) ? 0 : draft_check_original(entry);
        if (err)
                object(entry, NULL, err);
        return S_ISDIR(entry->st.st_mode);
}

/* Gives a reference to an entry's original, or NULL if the source has none of its kind. */
static int find_original(const struct walk_dir *dir, const char *name, bool is_dir,
                         struct inode **original, struct stat *st)
{
        *original = NULL;
        int err = dir->mirror ? dir_lookup(dir->mirror, name, original, st) : -ENOENT;
        if (!err && S_ISDIR(st->st_mode) != is_dir) {
                inode_unref(*original);
                *original = NULL;
        }
        return err == -ENOENT ? 0 : err;
}

static void spare_lookalikes(struct walk_dir *dir, const struct stat *model)
{
        for (size_t i = 0; i < dir->listing->count; i++) {
                struct inode *inode;
                struct stat st;
                if (dir_get(dir->inode, &dir->listing->items[i], &inode, &st) == 0 &&
                    st.st_mode == model->st_mode && st.st_size == model->st_size &&
                    st.st_mtime == model->st_mtime && st.st_mtim.tv_nsec == model->st_mtim.tv_nsec)
                        dir->listing->items[i].class = ENTRY_STRAY;
                inode_unref(inode);
        }
}

/* On FAT or SMB, the copy of "photo" can be listed as "Photo", which the source lacks. Its inode
 * number may differ with the spelling too, so it is recognised by its attributes. */
static int spare_other_spellings(struct walk_dir *dir)
{
        struct listing *originals, *copies = dir->listing;
        int err = dir_list_shown(dir->mirror, &originals);
        if (!err && copies->count && walk_is_doubtfully_empty(dir->mirror, originals)) {
                walk_report(DIR_ITSELF(dir), FINDING_FAILURE,
                            "nothing in it is removed, as its original lists as empty, without "
                            "even its id file");
                copies->count = 0;
        }
        listing_sort(copies);
        for (size_t i = 0; !err && i < originals->count; i++) {
                const struct raw_dirent *item = &originals->items[i];
                struct inode *copy = NULL;
                struct stat st;
                if (item->name &&
                    !bsearch(item, copies->items, copies->count, sizeof(*item),
                             raw_dirent_by_name) &&
                    dir_lookup(dir->inode, item->name, &copy, &st) == 0)
                        spare_lookalikes(dir, &st);
                inode_unref(copy);
        }
        free(originals);
        return err;
}

static bool enter(struct walk_dir *dir)
{
        const struct transfer *transfer = prune_of(dir)->transfer;
        struct stat st;
        int err = dir->parent ? find_original(dir->parent, dir->item->name, true, &dir->mirror, &st)
                              : 0;
        if (!dir->parent)
                dir->mirror = inode_ref(transfer->source->dir);
        else if (dir->mirror && transfer_meets_volume(transfer, dir->mirror, &st))
                return false;

        if (!err && dir->mirror && store_is_plain(inode_store(dir->inode)))
                err = spare_other_spellings(dir);
        if (err)
                walk_fail(DIR_ITSELF(dir), "compare it with the source", err);
        return !err;
}

static void remove_entry(struct walk_dir *dir, const struct raw_dirent *item, bool is_dir)
{
        struct transfer *transfer = prune_of(dir)->transfer;
        const struct walk_entry entry = { .dir = dir, .item = item };
        int err = 0;
        if (transfer->on_plan) {
                transfer_plan(transfer, "remove", &entry, is_dir);
        } else {
                if (!dir->marked && (dir->st.st_mode & S_IRWXU) != S_IRWXU)
                        inode_chmod(dir->inode, (dir->st.st_mode & ALLPERMS) | S_IRWXU);
                dir->marked = true;
                err = entry_remove(dir->inode, item->name, is_dir);
        }
        if (err && err != -ENOENT) {
                walk_fail(&entry, "remove it", err);
                dir->sum++;
        }
        transfer->removed += !err;
}

static bool visit(struct walk_entry *entry)
{
        const struct transfer *transfer = prune_of(entry->dir)->transfer;
        if (entry->item->class != ENTRY_LISTED ||
            transfer_meets_volume(transfer, entry->inode, &entry->st) ||
            (store_is_plain(inode_store(entry->inode)) &&
             overlap_is_key(transfer->overlap, &entry->st))) {
                entry->dir->sum++;
                return false;
        }
        if (S_ISDIR(entry->st.st_mode))
                return true;

        struct inode *original;
        struct stat st;
        int err = find_original(entry->dir, entry->item->name, false, &original, &st);
        if (err)
                walk_fail(entry, "compare it with the source", err);
        else if (!original)
                remove_entry(entry->dir, entry->item, false);
        inode_unref(original);
        return false;
}

static void leave(struct walk_dir *dir)
{
        bool stays = dir->mirror || dir->sum || dir->has_excluded || dir->walk->reporter->stop;
        if (!stays) {
                remove_entry(dir->parent, dir->item, true);
                return;
        }
        if (dir->parent)
                dir->parent->sum++;
        if (dir->marked)
                inode_copy_attrs(dir->inode, &dir->st);
}

static bool has_listed_entry(struct inode *dir)
{
        struct listing *listing;
        bool has = dir_list_shown(dir, &listing) != 0;
        for (size_t i = 0; listing && i < listing->count; i++)
                has |= listing->items[i].class == ENTRY_LISTED;
        free(listing);
        return has;
}

bool prune_run(struct transfer *transfer)
{
        static const struct walk_ops preflight = { .enter = preflight_dir,
                                                   .visit = preflight_entry,
                                                   .fail = object };
        static const struct walk_ops removal = { enter, visit, leave,
                                                 .allows_stale_listings = true };
        struct prune prune = { .walk = transfer->walk, .transfer = transfer };
        struct reporter *reporter = prune.walk.reporter;
        if (reporter->stop || !transfer->target->dir || !has_listed_entry(transfer->target->dir))
                return false;

        prune.walk.ops = &preflight;
        if (!transfer->source_failed)
                walk_run(&prune.walk, transfer->source);
        if (prune.walk.is_over || reporter->stop)
                return false;
        if (!prune.has_entries) {
                reporter_say(reporter, FINDING_FAILURE, prune.walk.top,
                             transfer->source_failed
                                     ? "nothing is removed, as a part of the source cannot be read"
                                     : "nothing is removed, as the source is empty");
                return false;
        }

        prune.walk.ops = &removal;
        prune.walk.top = transfer->target_name;
        walk_run(&prune.walk, transfer->target);
        return !reporter->stop;
}
