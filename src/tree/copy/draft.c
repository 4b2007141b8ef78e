#include "tree/copy/draft.h"

#include "format/base64.h"
#include "store/damage.h"
#include "store/entry.h"
#include "store/root.h"
#include "store/stream.h"
#include "tree/copy/transfer.h"
#include "util/libc.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* The limits of one batch of drafts. They bound what a kill leaves, and the extra space that
 * replacing files takes. */
#define DRAFTS_MOST 2048
#define DRAFT_BYTES_MOST ((uint64_t)64 << 20)

#define DRAFT_HASH_BYTES 5
#define PRIVATE (S_IRUSR | S_IWUSR)

struct draft {
        struct draft *next;
        struct walk_entry entry; /* holds its directory; the inode is the draft, and flagged */
        bool replace;
        char name[sizeof(DRAFT_PREFIX "1234567")]; /* short enough never to need a side file */
};

/* Every further entry would fail alike. */
static void stop_if_full(const struct walk_entry *entry, int err)
{
        if (err == -ENOSPC || err == -EDQUOT || err == -EROFS)
                entry->dir->walk->reporter->stop = true;
}

/* The kernel tells only one sync of lost data, which may be that of another batch's draft. So after
 * a failure no draft can be trusted. */
static int sync_drafts(struct transfer *transfer)
{
        pthread_mutex_lock(&transfer->sync_lock);
        if (!transfer->sync_error)
                transfer->sync_error = store_sync(inode_store(transfer->target->dir));
        int err = transfer->sync_error;
        pthread_mutex_unlock(&transfer->sync_lock);
        if (err)
                transfer->walk.reporter->stop = true;
        return err;
}

static void commit(struct transfer *transfer, struct draft *drafts)
{
        int unsynced = drafts ? sync_drafts(transfer) : 0;
        for (struct draft *draft = drafts; draft; draft = drafts) {
                const struct walk_entry *entry = &draft->entry;
                struct inode *dir = entry->dir->mirror;
                int err = unsynced ? unsynced
                                   : entry_rename(dir, draft->name, dir, entry->item->name,
                                                  draft->replace ? 0 : RENAME_NOREPLACE);
                if (err) {
                        entry_remove(dir, draft->name, false);
                        walk_fail(entry, unsynced ? "write the copy to the disk" : "copy it", err);
                        stop_if_full(entry, err);
                }
                transfer->entries += !err;
                inode_unref(entry->inode);
                walk_dir_unref(entry->dir);
                drafts = draft->next;
                free(draft);
        }
}

/* Adds a draft to those that wait, and commits them all if they are enough, or without one. */
static void queue(struct transfer *transfer, struct draft *draft, uint64_t bytes)
{
        pthread_mutex_lock(&transfer->lock);
        if (draft) {
                draft->next = transfer->drafts;
                transfer->drafts = draft;
        }
        struct draft *due = NULL;
        transfer->draft_bytes += bytes;
        if (!draft || ++transfer->draft_count == DRAFTS_MOST ||
            transfer->draft_bytes >= DRAFT_BYTES_MOST) {
                due = transfer->drafts;
                transfer->drafts = NULL;
                transfer->draft_count = transfer->draft_bytes = 0;
        }
        pthread_mutex_unlock(&transfer->lock);
        commit(transfer, due);
}

void drafts_commit(struct transfer *transfer)
{
        queue(transfer, NULL, 0);
}

/* The source can hold what a killed run has left. Its copy must not land on a draft. */
static bool source_has_name(const struct walk_dir *dir, const char *name)
{
        for (size_t i = 0; dir->sum && i < dir->listing->count; i++)
                if (dir->listing->items[i].name && strcmp(dir->listing->items[i].name, name) == 0)
                        return true;
        return false;
}

/* A draft's name follows from the entry's, so the next run replaces what a killed one has left. */
static int make_draft(struct draft *draft, const struct recipe *recipe)
{
        struct inode *dir = draft->entry.dir->mirror, *existing;
        const char *name = draft->entry.item->name;
        struct stat st;
        for (uint8_t key[crypto_shorthash_KEYBYTES] = { 0 }; key[0] < UINT8_MAX;) {
                uint8_t hash[crypto_shorthash_BYTES];
                crypto_shorthash(hash, (const uint8_t *)name, strlen(name), key);
                base64_encode(stpcpy(draft->name, DRAFT_PREFIX), hash, DRAFT_HASH_BYTES);
                if (source_has_name(draft->entry.dir, draft->name)) {
                        key[0]++;
                        continue;
                }
                int err = entry_make(dir, draft->name, recipe, &draft->entry.inode, &st);
                if (err != -EEXIST || (err = dir_lookup(dir, draft->name, &existing, &st)))
                        return err;

                bool is_ours = inode_flag(existing);
                inode_unref(existing);
                key[0] += is_ours || entry_remove(dir, draft->name, false) < 0;
        }
        return -EEXIST;
}

/* Gives a reference to the draft's inode. */
static int begin(const struct walk_entry *entry, const struct recipe *recipe, bool replace,
                 struct draft **draft, struct inode **inode)
{
        if (!(*draft = malloc(sizeof(**draft))))
                return -ENOMEM;
        **draft = (struct draft){ .entry = { .dir = entry->dir, .item = entry->item },
                                  .replace = replace };
        int err = make_draft(*draft, recipe);
        if (err) {
                free(*draft);
                return err;
        }
        inode_flag(*inode = inode_ref((*draft)->entry.inode));
        walk_dir_ref(entry->dir);
        return 0;
}

static void abandon(struct draft *draft)
{
        entry_remove(draft->entry.dir->mirror, draft->name, false);
        inode_unref(draft->entry.inode);
        walk_dir_unref(draft->entry.dir);
        free(draft);
}

static void report_unreadable(const struct walk_entry *entry, const struct stream *stream, int err)
{
        struct damage_search search = { .file = stream->from,
                                        .left = { stream->failed_at, stream->size } };
        struct extent bad = { .begin = stream->failed_at };
        if (is_unreadable(err) && !store_is_plain(inode_store(entry->inode))) {
                off_t offset =
                        is_unreadable(damage_next(&search, &bad)) ? bad.begin : stream->failed_at;
                walk_report(entry, FINDING_DAMAGE, "not copied: %s at offset %lld",
                            err == -EIO ? "the disk cannot read it" : "damaged", (long long)offset);
        } else if (err == ERR_SHRANK) {
                walk_report(entry, FINDING_FAILURE, "not copied: %s", error_text(err));
        } else {
                walk_fail(entry, "read it", err);
        }
}

/* Opens the original, and brings entry->st up to date with what was opened. If the original is
 * damaged, *damage says how. */
static int open_original(struct walk_entry *entry, struct stream *stream, char target[PATH_MAX],
                         const char **damage)
{
        struct verdict verdict = { 0 };
        int err = S_ISREG(entry->st.st_mode) ? file_get(entry->inode, false, &stream->from) : 0;
        if (!err)
                err = inode_stat(entry->inode, &entry->st);
        if (!err && stream->from)
                err = file_judge(stream->from, &verdict);
        if (!err && S_ISLNK(entry->st.st_mode) &&
            (err = inode_read_link(entry->inode, target)) == ERR_DAMAGED)
                verdict.damage = "the symlink's target is damaged";
        if (verdict.is_abrupt)
                walk_report(entry, FINDING_NOTE, ABRUPT_END_NOTE, (long long)verdict.size);
        stream->size = verdict.size;
        *damage = verdict.damage;
        return *damage ? ERR_DAMAGED : err;
}

int draft_check_original(struct walk_entry *entry)
{
        char target[PATH_MAX];
        const char *damage;
        struct stream stream = { 0 };
        int err = open_original(entry, &stream, target, &damage);
        if (stream.from)
                file_put(stream.from);
        return err;
}

/* A server sets the time when it gets the data, so the data goes before the properties. */
static int fill(const struct walk_entry *entry, struct stream *stream, struct inode *copy)
{
        int err = stream->to ? stream_copy_all(stream) : 0;
        if (!err && stream->to)
                err = file_flush(stream->to);
        if (!err)
                properties_copy(entry, copy);
        if (!err && stream->to && !inode_is_synced_with_store(entry->dir->mirror))
                err = if_supported(file_sync(stream->to, false));
        if (stream->to)
                file_put(stream->to);
        return err;
}

struct inode *draft_copy(struct walk_entry *entry, bool replace)
{
        char target[PATH_MAX];
        const char *damage;
        struct stream stream = { .reporter = entry->dir->walk->reporter, .counts = COUNT_ALL };
        struct draft *draft;
        struct inode *copy = NULL;

        int unopened = open_original(entry, &stream, target, &damage), err = unopened;
        struct recipe recipe = { .target = S_ISLNK(entry->st.st_mode) ? target : NULL,
                                 .mode = (entry->st.st_mode & S_IFMT) | PRIVATE,
                                 .device = entry->st.st_rdev,
                                 .file = &stream.to };
        if (!err && !(err = begin(entry, &recipe, replace, &draft, &copy))) {
                if ((err = fill(entry, &stream, copy)))
                        abandon(draft);
                else
                        queue(transfer_of(entry->dir), draft, stream.counted);
        }

        if (stream.source_failed)
                transfer_of(entry->dir)->source_failed = true;
        if (damage)
                walk_report(entry, FINDING_DAMAGE, "not copied: %s", damage);
        else if (stream.source_failed)
                report_unreadable(entry, &stream, err);
        else if (err && err != ERR_STOPPED)
                walk_fail(entry, unopened ? "open it" : "copy it",
                          unopened == -ESTALE ? -ENOENT : err);
        stop_if_full(entry, err);
        if (stream.from)
                file_put(stream.from);
        if (err)
                inode_unref(copy);
        return err ? NULL : copy;
}

int draft_link(const struct walk_entry *entry, struct inode *copy, bool replace)
{
        struct draft *draft;
        struct inode *same;
        int err = begin(entry, &(struct recipe){ .original = copy }, replace, &draft, &same);
        if (!err) {
                inode_unref(same);
                queue(transfer_of(entry->dir), draft, 0);
        }
        return err;
}
