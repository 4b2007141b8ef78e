/* A directory's id file, and the entries that its listing hides. */
#include "format/conflict.h"
#include "store/repair.h"
#include "tree/check/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reports a problem as a check finds it, or with the outcome of its repair. */
static void report(const struct walk_entry *entry, const char *problem, const char *remedy, int err)
{
        if (!check_of(entry->dir)->repair) {
                walk_report(entry, FINDING_REPAIRABLE, "%s", problem);
        } else if (err) {
                walk_report(entry, FINDING_REPAIRABLE, "%s; cannot repair that: %s", problem,
                            error_text(err));
        } else {
                entry->dir->marked = true;
                walk_report(entry, FINDING_REPAIRED, "%s; %s", problem, remedy);
        }
}

/* Deals with all entries of a class. Returns whether a repair has left none. */
static bool clear_away(struct walk_dir *dir, enum entry_class class,
                       int (*repair)(struct inode *, const struct raw_dirent *), const char *what,
                       const char *remedy)
{
        bool all = true;
        FOR_EACH_ITEM(item, dir->listing) {
                if (item->class != class)
                        continue;
                int err = check_of(dir)->repair ? repair(dir->inode, item) : 0;
                all &= !err;

                char problem[NAME_MAX + 128];
                (void)snprintf(problem, sizeof(problem), "the backing entry %s %s", item->entry,
                               what);
                report(DIR_ITSELF(dir), problem, remedy, err);
        }
        return all;
}

static int check_id_file(struct walk_dir *dir)
{
        static const char *const problems[] = {
                [ID_FILE_MISSING] = "its id file " DIR_ID_FILE " is missing",
                [ID_FILE_DAMAGED] = "its id file " DIR_ID_FILE " is damaged",
                [ID_FILE_UNREADABLE] = "its id file " DIR_ID_FILE " cannot be read",
                [ID_FILE_OUTVOTED] = "its id file " DIR_ID_FILE " is another directory's",
                [ID_FILE_LEFT_BEHIND] = "a migration left its id file " DIR_ID_FILE " behind",
        };
        const struct listing *listing = dir->listing;

        /* An empty directory needs no id, and a migration writes every id file anew. */
        if (listing->id_file == ID_FILE_SOUND || inode_store(dir->inode)->ring.target ||
            (listing->id_file == ID_FILE_MISSING && !listing->has_id))
                return 0;
        int err = !check_of(dir)->repair ? 0
                  : listing->incomplete  ? -EIO
                                         : repair_id_file(dir->inode, listing);
        report(DIR_ITSELF(dir), problems[listing->id_file], "wrote it anew", err);
        return err;
}

struct adoption {
        const char *problem;
        const char *label;
        bool try_plain_name; /* the label is only for when the name is taken */
};

static struct adoption plan_adoption(const struct walk_entry *entry)
{
        switch (entry->item->class) {
        case ENTRY_CONFLICT:
                if (repair_lacks_longname(entry->item))
                        return (struct adoption){
                                "the .name file that holds its long name has been renamed",
                                CONFLICT_LABEL, true
                        };
                return (struct adoption){ "has a conflict copy", CONFLICT_LABEL, false };
        case ENTRY_MISPLACED:
                if (entry->dir->listing->merged)
                        return (struct adoption){ "belongs to another directory of the same name, "
                                                  "which was merged into this one",
                                                  CONFLICT_LABEL, true };
                return (struct adoption){
                        "was moved here from another directory of the backing folder", "misplaced",
                        true
                };
        case ENTRY_LISTED:
                return (struct adoption){ "a migration left it behind", LEFT_BEHIND_LABEL, true };
        case ENTRY_LEFT_BEHIND:
                return (struct adoption){ "hidden, since a migration left it behind",
                                          LEFT_BEHIND_LABEL, true };
        default:
                return (struct adoption){ "its name is lost", "name lost", true };
        }
}

/* Gives the entry the first free name. */
static int rename_entry(struct walk_entry *entry, struct adoption plan, char text[NAME_MAX + 1])
{
        char invented[sizeof("recovered-18446744073709551615")];
        (void)snprintf(invented, sizeof(invented), "recovered-%llu",
                       (unsigned long long)entry->st.st_ino);
        const char *name = entry->item->name ? entry->item->name : invented;
        if (!strstr(name, "(salvaged") && salvage_is_lossy(entry))
                plan = (struct adoption){ .label = "salvaged" };

        int err = -EEXIST;
        for (unsigned number = plan.try_plain_name ? 0 : 1; err == -EEXIST; number++) {
                if (number)
                        conflict_label(text, name, plan.label, number);
                else
                        memcpy(text, name, strlen(name) + 1);
                err = repair_adopt(entry->dir->inode, entry->item, text);
        }
        return err;
}

/* Returns whether the entry was a second directory of its name, and is now a part of the first. */
static bool merge(const struct walk_entry *entry)
{
        const struct raw_dirent *item = entry->item;
        struct inode *first = NULL;
        struct stat st;
        bool is_merged = S_ISDIR(entry->st.st_mode) &&
                         (item->class == ENTRY_MISPLACED || item->class == ENTRY_LEFT_BEHIND) &&
                         dir_lookup(entry->dir->inode, item->name, &first, &st) == 0 &&
                         S_ISDIR(st.st_mode) && first != entry->inode &&
                         repair_merge(entry->dir->inode, item, entry->inode, first) == 0;
        inode_unref(first);
        return is_merged;
}

static int adopt(struct walk_dir *dir, const struct raw_dirent *item)
{
        struct walk_entry entry = { .dir = dir, .item = item };
        struct adoption plan = plan_adoption(&entry);
        char text[NAME_MAX + 1] = "", remedy[NAME_MAX + 32];
        int err = 0;
        bool is_merged = false;
        if (check_of(dir)->repair && !(err = dir_get(dir->inode, item, &entry.inode, &entry.st)) &&
            !(is_merged = merge(&entry)))
                err = rename_entry(&entry, plan, text);
        inode_unref(entry.inode);
        dir->sum += !err && !is_merged;

        (void)snprintf(remedy, sizeof(remedy), "now called '%s'", text);
        report(&entry, plan.problem,
               is_merged ? "merged it into the directory of that name" : remedy, err);
        return err;
}

/* Returns whether all entries of that class were dealt with. Of the listed ones, only those under
 * previous keys need to be. */
static bool adopt_all(struct walk_dir *dir, enum entry_class class)
{
        const struct keyring *ring = &inode_store(dir->inode)->ring;
        bool all = true;
        FOR_EACH_ITEM(item, dir->listing)
                if (item->class == class &&
                    (class != ENTRY_LISTED || keyring_is_previous(ring, item->keys)))
                        all &= !dir->walk->reporter->stop && adopt(dir, item) == 0;
        return all;
}

static uint64_t count_regular(const struct walk_dir *dir)
{
        uint64_t count = 0;
        FOR_EACH_ITEM(item, dir->listing)
                count += item->class == ENTRY_LISTED &&
                         item->keys == inode_store(dir->inode)->ring.present;
        return count;
}

/* A renamed entry's content is still under its old keys, and a share may not list it yet. */
static void list_after_repair(struct walk_dir *dir)
{
        uint64_t expected = count_regular(dir) + dir->sum;
        if (walk_list_anew(dir) == 0 && count_regular(dir) < expected &&
            keyring_has_previous(&inode_store(dir->inode)->ring) &&
            !check_of(dir)->session->volume.is_beside_mount)
                walk_report(DIR_ITSELF(dir), FINDING_FAILURE,
                            "some of its entries are not listed after the repair; run it again");
}

void check_names(struct walk_dir *dir)
{
        /* Writing a side file removes what has its name, so name collisions come first. */
        bool is_clear =
                clear_away(dir, ENTRY_NAME_COLLISION, repair_set_aside,
                           "has the name of one of xoofs's own files, but the wrong type or size",
                           "set it aside");
        if ((dir->marked && walk_list_anew(dir) < 0) || !is_clear || check_id_file(dir) < 0)
                return;

        /* A conflict copy with a long name depends on its original's side file, which goes when
         * that is renamed, or on a spare. So each kind waits for those before it. */
        if (adopt_all(dir, ENTRY_CONFLICT)) {
                adopt_all(dir, ENTRY_LISTED);
                adopt_all(dir, ENTRY_LEFT_BEHIND);
                adopt_all(dir, ENTRY_NAMELESS);
                if (adopt_all(dir, ENTRY_MISPLACED))
                        clear_away(dir, ENTRY_SPARE, repair_remove_spare,
                                   "is a needless copy of one of xoofs's own files", "removed it");
        }
        if (dir->marked)
                list_after_repair(dir);
}
