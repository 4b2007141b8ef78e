/* Moving content that a migration left behind to the present keys. The entry already has its new
 * name, and its replacement takes that name in one step, so a kill leaves one or the other. */
#include "store/damage.h"
#include "store/rekey.h"
#include "store/rekey_xattr.h"
#include "store/repair.h"
#include "store/stream.h"
#include "tree/check/check.h"

#include <string.h>

static bool has_old_content(struct walk_entry *entry)
{
        return (S_ISREG(entry->st.st_mode) || S_ISLNK(entry->st.st_mode)) &&
               keyring_has_previous(ring_of(entry)) &&
               keyring_is_previous(ring_of(entry),
                                   repair_find_content_keys(entry->dir->inode, entry->item,
                                                            entry->inode, &entry->st));
}

static bool has_sound_parts(const struct verdict *verdict)
{
        return !verdict->damage || (verdict->is_cut && verdict->size > 0);
}

bool salvage_is_lossy(struct walk_entry *entry)
{
        struct verdict verdict;
        struct damage_search search = { 0 };
        if (!S_ISREG(entry->st.st_mode) || !has_old_content(entry) ||
            file_get(entry->inode, false, &search.file) < 0)
                return false;

        bool is_lossy = file_judge(search.file, &verdict) == 0 && has_sound_parts(&verdict);
        search.left.end = verdict.size;
        is_lossy = is_lossy &&
                   (verdict.is_cut || damage_next(&search, &(struct extent){ 0 }) == ERR_DAMAGED);
        file_put(search.file);
        return is_lossy;
}

static int copy_sound_parts(const struct walk_entry *entry, struct stream *stream)
{
        struct damage_search search = {
                stream->from, { 0, stream->size }, stream->reporter, .is_quiet = true
        };
        int err = file_truncate(stream->to, stream->size);
        for (off_t at = 0; !err && at < stream->size;) {
                /* A read error of the disk may be temporary, so it fails the salvage. Only sectors
                 * that do not decipher become zeros. */
                struct extent bad;
                int found = damage_next(&search, &bad);
                if (found && found != ERR_DAMAGED)
                        return found;
                if (!found)
                        bad = (struct extent){ stream->size, stream->size };

                off_t reached = stream_copy(stream, (struct extent){ at, bad.begin }, UINT64_MAX);
                err = reached < 0 ? (int)reached : 0;
                if (!err && found)
                        walk_report(entry, FINDING_NOTE,
                                    "%lld bytes at offset %lld are damaged, and become zeros",
                                    (long long)(bad.end - bad.begin), (long long)bad.begin);
                at = bad.end;
        }
        return err;
}

/* These leave the replacement NULL if the entry cannot be read at all. */

static int build_file(const struct walk_entry *entry, struct inode **replacement)
{
        struct stream stream = { .reporter = entry->dir->walk->reporter };
        struct verdict verdict;
        int err = file_get(entry->inode, false, &stream.from);
        if (err)
                return err;

        struct recipe recipe = { .mode = S_IFREG | S_IRUSR | S_IWUSR, .file = &stream.to };
        if (!(err = file_judge(stream.from, &verdict)) && has_sound_parts(&verdict) &&
            !(err = repair_begin(entry->dir->inode, &recipe, replacement))) {
                stream.size = verdict.size;
                if (!(err = copy_sound_parts(entry, &stream)) &&
                    !(err = rekey_xattr_carry(entry->inode, *replacement)))
                        err = file_flush(stream.to);
                file_put(stream.to);
        }
        file_put(stream.from);
        return err;
}

static int build_symlink(const struct walk_entry *entry, struct inode **replacement)
{
        char target[PATH_MAX];
        int err = inode_read_link(entry->inode, target);
        if (err)
                return is_unreadable(err) ? 0 : err;
        return repair_begin(entry->dir->inode, &(struct recipe){ .target = target }, replacement);
}

void salvage_content(struct walk_entry *entry)
{
        if (!has_old_content(entry))
                return;

        struct links *salvaged = &check_of(entry->dir)->salvaged;
        struct inode *replacement = NULL, *first = links_get(salvaged, entry);
        int err = first ? repair_begin(entry->dir->inode, &(struct recipe){ .original = first },
                                       &replacement)
                        : (S_ISREG(entry->st.st_mode) ? build_file : build_symlink)(entry,
                                                                                    &replacement);
        if (!err && replacement && !first)
                err = rekey_copy_attrs(replacement, &entry->st);
        if (replacement) {
                entry->dir->marked = true;
                err = repair_end(entry->dir->inode, replacement, entry->item, err);
        }
        if (err && err != ERR_STOPPED)
                walk_fail(entry, "salvage it", err);
        if (err || !replacement) {
                inode_unref(replacement);
                return;
        }

        walk_report(entry, FINDING_REPAIRED, "moved its content to the present keys");
        if (!first && entry->st.st_nlink > 1)
                links_put(salvaged, entry, inode_ref(replacement));
        inode_unref(entry->inode);
        entry->inode = replacement;
}

void salvage_put_back(struct walk_dir *dir)
{
        FOR_EACH_ITEM(item, dir->listing) {
                struct walk_entry entry = { .dir = dir, .item = item };
                if (item->class == ENTRY_LISTED && item->keys == ring_of(&entry)->present &&
                    dir_get(dir->inode, item, &entry.inode, &entry.st) == 0 &&
                    has_old_content(&entry)) {
                        int err = repair_put_back(
                                dir->inode, item,
                                repair_find_content_keys(dir->inode, item, entry.inode, &entry.st));
                        if (err)
                                walk_fail(&entry, "keep it readable until the next repair", err);
                        else
                                walk_report(&entry, FINDING_REPAIRABLE,
                                            "not salvaged, so it stays under the earlier keys");
                }
                inode_unref(entry.inode);
        }
}

static int salvage_xattr(void *context, const struct xattr *xattr)
{
        const struct walk_entry *entry = context;
        if (xattr->length < 0 || !keyring_is_previous(ring_of(entry), xattr->keys))
                return 0;

        int err = repair_xattr(entry->inode, xattr);
        if (err)
                walk_report(
                        entry, FINDING_FAILURE, "cannot salvage its attribute %s: %s", xattr->name,
                        err == -EEXIST
                                ? "a newer value hides it; set or remove the attribute once more"
                                : error_text(err));
        else
                walk_report(entry, FINDING_REPAIRED, "moved its attribute %s to the present keys",
                            xattr->name);
        return 0;
}

/* An error in listing the attributes is left for verify_xattrs, which runs next, to report. */
void salvage_xattrs(const struct walk_entry *entry)
{
        xattr_visit(entry->inode, salvage_xattr, (void *)entry);
}
