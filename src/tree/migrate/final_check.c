#include "tree/migrate/migrator.h"

#include "store/rekey_xattr.h"
#include "store/xattr.h"

#include <stdlib.h>
#include <unistd.h>

/* How long a run waits in all for side files to become readable. */
#define MOST_SECONDS_WAITED 30

#define LEFT_EARLIER "an earlier migration left it behind"

static int is_under(void *keys, const struct xattr *xattr)
{
        return xattr->keys == keys;
}

/* Whether an entry that stays needs no keys but those that earlier migrations have kept. A mount
 * sets attributes under the present keys, whatever keys the content is under. */
static bool needs_only_previous_keys(struct inode *inode, const struct keyset *keys)
{
        const struct keyring *ring = &inode_store(inode)->ring;
        return keyring_is_previous(ring, keys) && !S_ISDIR(inode_type(inode)) &&
               xattr_visit(inode, is_under, (void *)ring->present) == 0;
}

static void report_staying_in(struct migrator *m, const struct walk_entry *entry,
                              const char *reason)
{
        m->needs_old_keys |=
                !entry->item || !needs_only_previous_keys(entry->inode, entry->item->keys);

        /* A program can move a file to where the walk meets it again. */
        uint64_t number = inode_number(entry->inode);
        if (m->online && entry->st.st_nlink < 2 && map_get(&m->named, number))
                return;
        m->result.left_behind++;
        if (m->online)
                map_put(&m->named, number, 1);
        walk_report(entry, FINDING_DAMAGE, "%s, so it stays under the old keys%s", reason,
                    m->new_key ? " and is still exposed to the old password" : "");
}

static void report_staying(const struct walk_entry *entry, const char *reason)
{
        report_staying_in(migrator_of(entry->dir), entry, reason);
}

static void check_xattrs(const struct walk_entry *entry)
{
        int count = rekey_xattr_left_behind(entry->inode);
        migrator_walk_fail(entry, "list its attributes", count);
        if (count > 0)
                report_staying(entry, "one of its attributes is damaged");
}

/* Files of ours can end up under any name, and in lost+found or a sync tool's archive. */
static void report_stray(const struct walk_entry *entry)
{
        struct migrator *m = migrator_of(entry->dir);
        const struct raw_dirent *item = entry->item;
        struct raw_dirent named = { item->entry, .name = item->entry };
        const struct walk_entry shown = { .dir = entry->dir, .item = &named };

        if (item->class == ENTRY_ARCHIVE || item->class == ENTRY_NAME_COLLISION || item->keys) {
                m->needs_old_keys = true;
                walk_report(&shown, FINDING_NOTE,
                            "not part of the volume; left as it is; any of the volume's files in "
                            "it stay under the old keys%s",
                            m->new_key ? " and are still exposed to the old password" : "");
        } else if (m->result.strays++ < STRAYS_NAMED) {
                walk_report(&shown, FINDING_NOTE, "not part of the volume; left as it is");
        }
}

static void visit_listed(struct migrator *m, const struct walk_entry *entry)
{
        const char *reason = migrator_why_left(m, entry->inode);
        bool is_new = entry->item->keys == m->rekey.store->ring.target;
        if (is_new && (S_ISREG(entry->st.st_mode) || S_ISDIR(entry->st.st_mode)))
                check_xattrs(entry);
        else if (!is_new && (reason || !is_old(entry)))
                report_staying(entry, reason ? reason : LEFT_EARLIER);
        else if (!is_new)
                m->still_due++;
}

/* After a cancel, an entry that the migration could not convert is under the right keys again. */
static bool is_back_at_home(const struct walk_entry *entry)
{
        const struct migrator *m = migrator_of(entry->dir);
        return migrator_is_reversed(m) && is_hidden_content(entry->item) &&
               entry->item->keys == m->rekey.store->ring.target && !S_ISDIR(entry->st.st_mode);
}

/* After a cancel, a long entry that had lost its name before the migration looks like a shadow. */
static bool was_counted_as_nameless(const struct walk_entry *entry)
{
        const struct raw_dirent *item = entry->item;
        return migrator_is_reversed(migrator_of(entry->dir)) && item->class == ENTRY_SHADOW &&
               !item->name && item->keys;
}

static bool visit(struct walk_entry *entry)
{
        static const char *const reasons[ENTRY_OWN] = {
                [ENTRY_CONFLICT] = "it is a conflict copy",
                [ENTRY_MISPLACED] = "it is from another directory",
                [ENTRY_LEFT_BEHIND] = LEFT_EARLIER,
                [ENTRY_NAMELESS] = "it has lost its name",
                [ENTRY_UNREADABLE] = "its name cannot be read",
                [ENTRY_FOREIGN] = "its name does not decipher",
        };
        struct migrator *m = migrator_of(entry->dir);
        enum entry_class class = entry->item->class;
        m->met += must_be_met(entry) || was_counted_as_nameless(entry);
        if (class == ENTRY_LISTED)
                visit_listed(m, entry);
        else if (class == ENTRY_ORPHAN)
                m->still_due++;
        else if (class == ENTRY_SHADOW && !entry->item->name)
                report_staying(entry, reasons[ENTRY_NAMELESS]);
        else if (reasons[class] && !is_back_at_home(entry))
                report_staying(entry, reasons[class]);
        else if (class != ENTRY_SHADOW && !reasons[class])
                report_stray(entry);
        return class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode);
}

static bool has_unreadable_side_file(struct listing *listing)
{
        bool has = listing->id_file == ID_FILE_UNREADABLE;
        FOR_EACH_ITEM(item, listing)
                has |= item->class == ENTRY_UNREADABLE;
        return has;
}

/* rclone gives EIO for a file whose directory was renamed before its upload, until that is done. */
static int await_side_files(struct migrator *m, struct walk_dir *dir)
{
        const struct fs_traits *fs = &m->rekey.store->fs;
        int err = 0;
        while (!err && fs->remote && !fs->network && has_unreadable_side_file(dir->listing) &&
               m->seconds_waited < MOST_SECONDS_WAITED && !m->rekey.reporter->stop) {
                sleep(1);
                m->seconds_waited++;
                err = walk_list_anew(dir);
        }
        return err;
}

static bool enter(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        if (await_side_files(m, dir) < 0)
                return false;

        int due = rekey_directory_is_due(dir->inode);
        migrator_walk_fail(DIR_ITSELF(dir), "read its attributes", due);
        m->still_due += due > 0;
        m->saw_incomplete_listing |= dir->listing->incomplete;
        m->saw_doubtful_listing |= walk_doubts_emptiness(dir);
        if (!dir->parent && !due)
                check_xattrs(DIR_ITSELF(dir));
        return due >= 0;
}

void final_check_moved(struct migrator *m, struct inode *inode, const struct keyset *keys)
{
        char name[NAME_MAX + 1];
        struct walk walk = { .reporter = m->rekey.reporter, .top = "/" };
        struct walk_dir dir = { .walk = &walk, .inode = inode_parent(inode, name) };
        const struct raw_dirent item = { .name = name, .keys = keys };
        const char *reason = migrator_why_left(m, inode);
        if (dir.inode)
                report_staying_in(
                        m, &(struct walk_entry){ .dir = &dir, .item = &item, .inode = inode },
                        reason ? reason : LEFT_EARLIER);
        inode_unref(dir.inode);
}

int final_check(struct migrator *m)
{
        /* An entry that cannot be looked up is missed by the count. */
        static const struct walk_ops ops = { enter, visit, .fail = migrator_walk_fail,
                                             .allows_stale_listings = true };
        m->met = m->still_due = m->result.left_behind = m->result.strays = 0;
        m->needs_old_keys = m->saw_incomplete_listing = m->saw_doubtful_listing = false;
        int err = migrator_walk(m, &ops);
        hash_clear(&m->named, free);
        return err;
}
