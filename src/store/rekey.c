#include "store/rekey.h"

#include "store/damage.h"
#include "store/dir.h"
#include "store/dirid.h"
#include "store/longname.h"
#include "store/names.h"
#include "store/rekey_xattr.h"
#include "store/stored_entry.h"
#include "store/stream.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ASIDE_SUFFIX ".left"

static int encode(struct inode *dir, const struct keyset *keys, const char *name,
                  struct stored_name *stored)
{
        return WITH_BACKING(dir, names_encode(backing, keys, name, false, stored));
}

static int name_shadow(const struct rekey_job *job, struct stored_name *stored)
{
        return encode(job->dir, job->dir->store->ring.target, job->name, stored);
}

int rekey_find_shadow(struct inode *dir, const char *name, struct inode **shadow, struct stat *st)
{
        struct stored_name stored;
        *shadow = NULL;
        int err = encode(dir, dir->store->ring.target, name, &stored);
        return err ? err
                   : dir_get(dir, &(struct raw_dirent){ stored.entry, name, .keys = stored.keys },
                             shadow, st);
}

static int remove_shadow(struct rekey_job *job, const struct stored_name *stored)
{
        inode_unref(job->shadow);
        job->shadow = NULL;
        return stored_unlink(job->dir, stored->entry);
}

int rekey_blame_old(struct rekey_job *job, int err)
{
        if (is_unreadable(err))
                job->obstacle = err == -EIO ? "the disk cannot read it" : "it is damaged";
        return err;
}

ssize_t rekey_count_links(struct inode *inode)
{
        struct stat st;
        int err = WITH_BACKING(inode, sys_stat_fresh(backing->fd, "", &st));
        return err ? err : (ssize_t)st.st_nlink;
}

/* Opens the old file for a stream. If it fails, the stream has no source. */
static int open_stream(const struct rekey *r, struct rekey_job *job, struct stream *stream)
{
        *stream = (struct stream){ .pool = job->is_spread ? r->pool : NULL,
                                   .reporter = r->reporter,
                                   .counts = job->is_spread ? COUNT_HALF : COUNT_NOTHING };
        return file_get(job->old, false, &stream->from);
}

static int close_stream(struct rekey_job *job, const struct stream *stream, int err)
{
        job->counted += stream->counted;
        if (stream->from)
                file_put(stream->from);
        if (stream->to)
                file_put(stream->to);
        return stream->source_failed ? rekey_blame_old(job, err) : err;
}

static int build_file(const struct rekey *r, struct rekey_job *job,
                      const struct stored_name *stored)
{
        struct stream stream;
        struct verdict verdict = { 0 };
        struct stat st;
        int err = open_stream(r, job, &stream);
        if (!err)
                err = file_judge(stream.from, &verdict);
        job->is_abrupt = verdict.is_abrupt;
        if ((job->obstacle = verdict.damage))
                err = ERR_DAMAGED;

        struct recipe recipe = { .mode = S_IFREG | (job->st.st_mode & ACCESSPERMS) | S_IRUSR |
                                         S_IWUSR,
                                 .file = &stream.to };
        if (!err)
                err = WITH_BACKING(job->dir,
                                   stored_make(backing, stored, &recipe, &job->shadow, &st));
        job->made_shadow |= !err;
        stream.size = verdict.size;
        if (!err)
                err = stream_copy_all(&stream);
        if (!err)
                err = rekey_xattr_carry(job->old, job->shadow);

        /* A server sets the time when it gets the data, so that goes first. */
        if (!err)
                err = file_flush(stream.to);
        if (!err)
                err = inode_copy_attrs(job->shadow, &job->st);
        if (!err && r->store->fs.sync_each)
                err = sys_sync(stream.to->fd);
        return close_stream(job, &stream, err);
}

static int compare_files(const struct rekey *r, struct rekey_job *job)
{
        struct stream stream;
        struct verdict verdict;
        int err = open_stream(r, job, &stream);
        if (!err)
                err = file_get(job->shadow, false, &stream.to);
        if (!err && (stream.size = file_size(stream.from)) < 0)
                err = rekey_blame_old(job, (int)stream.size);
        if (!err && stream.size >= READ_BACK_FROM_DISK)
                posix_fadvise(stream.to->fd, 0, 0, POSIX_FADV_DONTNEED);

        if (!err && !(err = file_judge(stream.to, &verdict)) &&
            (verdict.damage || verdict.size != stream.size))
                err = ERR_MISMATCH;
        if (!err)
                err = stream_compare(&stream, (struct extent){ 0, stream.size });
        if (!err)
                err = rekey_xattr_compare(job->old, job->shadow);
        return close_stream(job, &stream, err);
}

/* Reading a symlink changes its access time. */
static int read_target(const struct rekey_job *job, struct inode *link, char target[PATH_MAX])
{
        int err = inode_read_link(link, target);
        int restored = inode_set_times(link, TIMES_OF(&job->st));
        return err || link == job->old || is_unsupported(restored) ? err : restored;
}

/* sshfs follows a symlink to set its times or owner, and ours lead nowhere. */
int rekey_copy_attrs(struct inode *new, const struct stat *old)
{
        int err = inode_copy_attrs(new, old);
        bool is_followed = S_ISLNK(new->type) && new->store->fs.remote;
        return is_followed && (err == -ENOENT || is_unsupported(err)) ? 0 : err;
}

static int build_symlink(struct rekey_job *job, const struct stored_name *stored)
{
        char target[PATH_MAX];
        struct stat st;
        int err = rekey_blame_old(job, read_target(job, job->old, target));
        if (!err)
                err = WITH_BACKING(job->dir, stored_make(backing, stored,
                                                         &(struct recipe){ .target = target },
                                                         &job->shadow, &st));
        sodium_memzero(target, sizeof(target));
        job->made_shadow |= !err;
        return err ? err : rekey_copy_attrs(job->shadow, &job->st);
}

static int compare_symlinks(struct rekey_job *job)
{
        char old[PATH_MAX] = "", new[PATH_MAX] = "";
        int err = rekey_blame_old(job, read_target(job, job->old, old));
        if (!err && (err = read_target(job, job->shadow, new)) == -ENOENT && new[0])
                err = 0;
        if (!job->obstacle &&
            (err == ERR_DAMAGED || (!err && sodium_memcmp(old, new, strlen(old) + 1) != 0)))
                err = ERR_MISMATCH;
        sodium_memzero(old, sizeof(old));
        sodium_memzero(new, sizeof(new));
        return err;
}

static int compare(const struct rekey *r, struct rekey_job *job)
{
        return S_ISLNK(job->st.st_mode) ? compare_symlinks(job) : compare_files(r, job);
}

/* -EEXIST if there is a shadow already. */
static int build_copy(const struct rekey *r, struct rekey_job *job,
                      const struct stored_name *stored)
{
        return S_ISLNK(job->st.st_mode) ? build_symlink(job, stored) : build_file(r, job, stored);
}

/* A shadow with further names may be the only form of those, so a fresh copy would split a group of
 * hard links. It is kept if it is equal already: one of those names may lie in a snapshot. */
static int adopt_shadow(const struct rekey *r, struct rekey_job *job)
{
        struct stat st, *old = &job->st;
        int err = rekey_find_shadow(job->dir, job->name, &job->shadow, &st);
        if (err)
                return err;
        bool looks_finished = st.st_mode == old->st_mode && st.st_uid == old->st_uid &&
                              st.st_gid == old->st_gid && st.st_mtime == old->st_mtime &&
                              st.st_mtim.tv_nsec == old->st_mtim.tv_nsec;
        return st.st_nlink > 1 && looks_finished ? compare(r, job) : ERR_MISMATCH;
}

static int copy(const struct rekey *r, struct rekey_job *job, const struct stored_name *stored)
{
        int err = build_copy(r, job, stored);
        if (err == -EEXIST && (err = adopt_shadow(r, job)) == ERR_MISMATCH &&
            !(err = remove_shadow(job, stored)))
                err = build_copy(r, job, stored);

        /* If the entry stays behind, any shadow from an earlier run must be removed too: it would
         * hide the entry once the migration has ended. */
        job->made_shadow |= job->obstacle != NULL;
        return err;
}

/* Returns 1 if the id file has yet to be converted. A directory or large file of that name may hold
 * somebody's data and is left alone, which is safe as the names carry the id. */
static int id_file_is_due(struct backing_fd *dir)
{
        const struct keyring *ring = &dir->inode->store->ring;
        const struct keyset *keys;
        struct dir_id id;
        struct stat st;
        WITH_OVERRIDE(dir, dirid_read(dir->fd, DIR_ID_FILE, ring, &id, &keys));
        if (keys == ring->target || (WITH_OVERRIDE(dir, sys_stat(dir->fd, DIR_ID_FILE, &st)) == 0 &&
                                     (S_ISDIR(st.st_mode) || st.st_size >= HEADER_SIZE)))
                return 0;

        /* If the disk gives the id neither from the file nor from a name, no entry can be converted
         * and there is nothing to write. Failing would keep the migration from ever ending. */
        int err = names_id(dir, false, &id);
        return err == -ENOENT || err == -EIO ? 0 : err ? err : 1;
}

int rekey_directory_is_due(struct inode *dir)
{
        int due = WITH_BACKING(dir, id_file_is_due(backing));
        return due ? due : rekey_xattr_count(dir);
}

static int build_directory(struct backing_fd *dir, struct rekey_job *job)
{
        const struct store *store = dir->inode->store;
        struct dir_id id;
        int due = rekey_xattr_add(job->dir);
        if (!due)
                due = id_file_is_due(dir);
        job->replaces_id_file = due > 0;
        int err = due > 0 ? names_id(dir, false, &id) : due;
        return err || !due ? err
                           : WITH_OVERRIDE(dir, dirid_write(store, dir->fd, store->ring.target, &id,
                                                            DIRID_STAGED));
}

int rekey_build(const struct rekey *r, struct rekey_job *job)
{
        if (r->reporter->stop || job->kind == REKEY_ORPHAN)
                return r->reporter->stop ? ERR_STOPPED : 0;
        if (job->kind == REKEY_DIRECTORY)
                return WITH_BACKING(job->dir, build_directory(backing, job));

        if (job->kind == REKEY_DISCARD && !job->name)
                return stored_unlink(job->dir, DIR_ID_FILE STAGED);

        struct stored_name stored;
        int err = name_shadow(job, &stored);
        if (err || job->kind == REKEY_DISCARD)
                return err ? err : remove_shadow(job, &stored);

        /* Root gives the side file to the entry's owner, as that owner's mount would. */
        if (stored.side[0])
                err = WITH_BACKING(
                        job->dir,
                        WITH_OVERRIDE(backing, longname_write(r->store, backing->fd, &stored,
                                                              geteuid() == 0 ? &job->st : NULL)));
        return !err && job->kind == REKEY_COPY ? copy(r, job, &stored) : err;
}

static int verify_name(struct backing_fd *dir, const struct rekey_job *job)
{
        const struct keyring *ring = &dir->inode->store->ring;
        struct dir_id id;
        struct stored_name stored;
        struct plain_name name = { 0 };
        const struct keyset *keys = NULL;
        int err = names_id(dir, false, &id);
        if (!err && job->kind == REKEY_DIRECTORY)
                err = WITH_OVERRIDE(dir,
                                    dirid_read(dir->fd, DIR_ID_FILE STAGED, ring, &name.id, &keys));
        else if (!err && !(err = name_encode(ring->target, &id, job->name, &stored)))
                err = WITH_OVERRIDE(
                        dir, decode_entry(dir->fd, &(struct keyring){ 1, .keys = { ring->target } },
                                          stored.entry, &name, &keys));
        if (err && err != ERR_DAMAGED)
                return err;
        return keys == ring->target && memcmp(&name.id, &id, sizeof(id)) == 0 &&
                               strcmp(name.text, job->name ? job->name : "") == 0
                       ? 0
                       : ERR_MISMATCH;
}

int rekey_verify(const struct rekey *r, struct rekey_job *job)
{
        if (job->kind == REKEY_ORPHAN || job->kind == REKEY_DISCARD ||
            (job->kind == REKEY_DIRECTORY && !job->replaces_id_file))
                return 0;
        int err = WITH_BACKING(job->dir, verify_name(backing, job));
        return !err && job->kind == REKEY_COPY ? compare(r, job) : err;
}

/* Whatever has the shadow's name is an earlier run's link, or an unfinished copy. */
int rekey_link(const struct rekey *r, struct rekey_job *job)
{
        (void)r;
        if (job->kind != REKEY_LINK)
                return 0;
        if (job->source_job && job->source_job->err) {
                job->obstacle = job->source_job->obstacle;
                return job->source_job->err;
        }

        struct stored_name stored;
        struct stat st;
        struct recipe recipe = { .original =
                                         job->source_job ? job->source_job->shadow : job->source };
        int err = rekey_find_shadow(job->dir, job->name, &job->shadow, &st);
        if ((err && err != -ENOENT) || job->shadow == recipe.original)
                return err;
        if ((err = name_shadow(job, &stored)) ||
            (job->shadow && (err = remove_shadow(job, &stored))))
                return err;
        return WITH_BACKING(job->dir, stored_make(backing, &stored, &recipe, &job->shadow, &st));
}

static int release_directory(struct rekey_job *job)
{
        int remaining = rekey_xattr_drop(job->dir);
        job->xattrs_remain = remaining > 0;
        if (remaining < 0 || !job->replaces_id_file)
                return MIN(remaining, 0);
        return WITH_BACKING(
                job->dir, WITH_OVERRIDE(backing, or_errno(renameat(backing->fd, DIR_ID_FILE STAGED,
                                                                   backing->fd, DIR_ID_FILE))));
}

/* Never replaces: such an entry gets no shadow, so what has the name is not ours to remove. */
static int rename_entry(struct rekey_job *job, const struct stored_name *old)
{
        struct stored_name new;
        int err = name_shadow(job, &new);
        if (!err)
                err = WITH_BACKING(job->dir,
                                   stored_rename(backing, old, backing, &new, RENAME_NOREPLACE));
        if (err == -EXDEV)
                job->obstacle = "its filesystem cannot rename it";
        return err;
}

int rekey_release(const struct rekey *r, struct rekey_job *job)
{
        /* After a stop, the old form stays and goes on hiding its shadow. A group of hard links is
         * finished all the same, to keep its link count true. */
        if (job->kind == REKEY_COPY && job->st.st_nlink == 1 && r->reporter->stop)
                return ERR_STOPPED;
        if (job->kind == REKEY_DIRECTORY)
                return release_directory(job);
        if (job->keep_old || job->kind == REKEY_DISCARD || job->kind == REKEY_ORPHAN)
                return 0;

        struct stored_name old;
        int err = encode(job->dir, job->keys, job->name, &old);
        if (err)
                return err;
        return job->kind == REKEY_RENAME
                       ? rename_entry(job, &old)
                       : WITH_BACKING(job->dir, stored_remove(backing, old.entry, false));
}

void rekey_undo(struct rekey_job *job)
{
        struct stored_name stored;
        if (!job->name || job->kind == REKEY_ORPHAN || name_shadow(job, &stored) < 0)
                return;

        /* An entry may stay behind only if its shadow is gone, or that would hide it in the end. */
        int err = job->made_shadow ? remove_shadow(job, &stored) : 0;
        if (err && err != -EISDIR && job->obstacle) {
                job->err = err;
                job->obstacle = NULL;
        }
        job->made_shadow = false;
        WITH_BACKING(job->dir, (stored_drop_longname(backing, stored.entry), 0));
}

bool rekey_frees_longname(const struct rekey_job *job)
{
        return !job->err && !job->keep_old && !job->shares_longname && job->name &&
               job->kind != REKEY_DISCARD && name_is_long(&job->keys->settings, job->name);
}

void rekey_drop_longname(const struct rekey_job *job)
{
        struct stored_name old;
        if (encode(job->dir, job->keys, job->name, &old) == 0)
                WITH_BACKING(job->dir, (stored_drop_longname(backing, old.entry), 0));
}

const char *rekey_shadow_name(struct inode *dir, struct listing *listing,
                              const struct raw_dirent *shadow)
{
        const struct keyring *ring = &dir->store->ring;
        struct stored_name stored;
        if (shadow->name)
                return shadow->name;
        FOR_EACH_ITEM(item, listing)
                if (item->class == ENTRY_LISTED && item->keys == ring->present &&
                    encode(dir, ring->target, item->name, &stored) == 0 &&
                    strcmp(stored.entry, shadow->entry) == 0)
                        return item->name;
        return NULL;
}

int rekey_set_aside(struct inode *dir, const struct raw_dirent *item)
{
        char aside[NAME_MAX + 1];
        int err = -EEXIST;
        for (unsigned number = 0; err == -EEXIST; number++) /* %.0u prints nothing for 0 */
                err = snprintf(aside, sizeof(aside), "%s" ASIDE_SUFFIX "%.0u", item->entry,
                               number) > NAME_MAX
                              ? -ENAMETOOLONG
                              : stored_move(dir, item->entry, aside, RENAME_NOREPLACE);
        return err ? err : inode_sync(dir);
}

bool rekey_has_staged_id(struct inode *dir)
{
        return WITH_BACKING(dir, !sys_is_absent(backing->fd, DIR_ID_FILE STAGED)) == 1;
}
