/* Reading all of an entry, to find what cannot be read. */
#include "store/damage.h"
#include "store/repair.h"
#include "tree/check/check.h"

#include <stdlib.h>

/* What no keys open now might open with previous ones, once it is restored from a backup. */
static void report_unreadable(const struct walk_entry *entry, const char *text)
{
        check_of(entry->dir)->needs_previous = true;
        walk_report(entry, FINDING_DAMAGE, "%s", text);
}

static void report_old_content(const struct walk_entry *entry, const struct keyset *keys)
{
        if (!keyring_is_previous(ring_of(entry), keys))
                return;
        check_of(entry->dir)->needs_previous = true;
        if (entry->item->class == ENTRY_LISTED && entry->item->keys != keys)
                walk_report(entry, FINDING_REPAIRABLE, "a migration left its content behind");
}

static int verify_xattr(void *context, const struct xattr *xattr)
{
        const struct walk_entry *entry = context;
        bool is_old = keyring_is_previous(ring_of(entry), xattr->keys);
        if (!xattr->is_enciphered || (xattr->length < 0 && !is_unreadable(xattr->length)))
                return xattr->is_enciphered ? (int)xattr->length : 0;

        if (xattr->length >= 0 && is_old) {
                walk_report(entry, FINDING_REPAIRABLE, "a migration left its attribute %s behind",
                            xattr->name);
        } else if (xattr->length < 0 && xattr->keys && !is_old) {
                walk_report(entry, FINDING_DAMAGE, "its attribute %s is damaged", xattr->name);
        } else if (xattr->length < 0) {
                char *path = walk_path(entry, PATH_BACKING);
                check_of(entry->dir)->needs_previous = true;
                walk_report(
                        entry, FINDING_DAMAGE,
                        "its attribute %s is damaged; it is stored as %s on the backing entry ./%s",
                        xattr->keys ? xattr->name : "of unknown name", xattr->stored,
                        path ? path : "?");
                free(path);
        }
        return 0;
}

void verify_xattrs(const struct walk_entry *entry)
{
        int err = xattr_visit(entry->inode, verify_xattr, (void *)entry);
        if (err && !walk_has_vanished(entry, err))
                walk_fail(entry, "check its attributes", err);
}

void verify_symlink(const struct walk_entry *entry)
{
        char target[PATH_MAX];
        struct stat st;
        const struct keyset *keys =
                repair_find_content_keys(entry->dir->inode, entry->item, entry->inode, &st);
        int err = inode_read_link(entry->inode, target);
        if (is_unreadable(err))
                report_unreadable(entry, "the symlink's target is damaged");
        else if (!err)
                report_old_content(entry, keys);
        else if (!walk_has_vanished(entry, err))
                walk_fail(entry, "check it", err);
}

/* Returns whether it found damage, or an error. */
static int verify_content(const struct walk_entry *entry, struct file *file,
                          const struct keyset *keys)
{
        struct reporter *reporter = entry->dir->walk->reporter;
        struct verdict verdict;
        int result = file_judge(file, &verdict);
        if (result)
                return result;
        if (verdict.damage && !verdict.is_cut) {
                report_unreadable(entry, verdict.damage);
                reporter_advance(reporter, (uint64_t)entry->st.st_size);
                return 1;
        }
        if (verdict.size > 0)
                report_old_content(entry, keys);

        bool is_damaged = verdict.is_cut;
        struct damage_search search = { .file = file,
                                        .left = { 0, verdict.size },
                                        .reporter = reporter,
                                        .pool = check_of(entry->dir)->readers };
        struct extent bad;
        for (; is_unreadable(result = damage_next(&search, &bad)); is_damaged = true)
                walk_report(entry, FINDING_DAMAGE, "%lld bytes at offset %lld %s",
                            (long long)(bad.end - bad.begin), (long long)bad.begin,
                            result == -EIO ? "cannot be read from the disk" : "are damaged");

        if (!result && verdict.is_cut)
                walk_report(entry, FINDING_DAMAGE, "%s; it now ends at offset %lld", verdict.damage,
                            (long long)verdict.size);
        else if (!result && verdict.is_abrupt)
                walk_report(entry, FINDING_NOTE, ABRUPT_END_NOTE, (long long)verdict.size);
        return result ? result : is_damaged;
}

void verify_file(struct walk_entry *entry)
{
        /* Salvaging changes which inode a name has, and frees inode numbers for other files. */
        struct check *check = check_of(entry->dir);
        bool is_shared = entry->st.st_nlink > 1 && !keyring_has_previous(ring_of(entry));
        if (is_shared && links_get(&check->sound, entry)) {
                reporter_advance(check->walk.reporter, (uint64_t)entry->st.st_size);
                return;
        }

        struct file *file;
        const struct keyset *keys =
                repair_find_content_keys(entry->dir->inode, entry->item, entry->inode, &entry->st);
        int result = file_get(entry->inode, false, &file);
        if (!result) {
                result = verify_content(entry, file, keys);
                verify_xattrs(entry);
                file_put(file);
        }
        if (result == 0 && is_shared)
                links_put(&check->sound, entry, check);
        else if (result < 0 && result != ERR_STOPPED && !walk_has_vanished(entry, result))
                walk_fail(entry, "check it", result);
}
