/* The steps of online_job.h that put a replica in its file's place. */
#include "store/online_job.h"

#include "store/longname.h"
#include "store/old_names.h"
#include "store/outside.h"
#include "store/replica.h"
#include "store/vacated.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

/* Fails if the replica has fallen behind, or something else has changed the file. */
static int check_replica(const struct online_job *job)
{
        return job->replica->err                      ? job->replica->err
               : outside_is_unchanged(job->old, NULL) ? 0
                                                      : -ESTALE;
}

static int take_names(struct online_job *job)
{
        old_names_free(job->names, job->name_count);
        job->names = NULL;
        int stale = check_replica(job);
        ssize_t count = stale ? stale : old_names_of(job->old, &job->names);
        job->name_count = count < 0 || !job->names ? 0 : (size_t)count;

        /* A deleted file that is still open needs its part file to the end. */
        return count < 0                                         ? (int)count
               : count > 0 || job->is_split || job->was_nameless ? 0
                                                                 : -ESTALE;
}

static int remove_name(struct staging *staging, const struct old_name *name,
                       const struct keyset *keys)
{
        struct stored_name stored;
        staging_touch(staging, name->dir);
        int err = old_name_encode(name, keys, &stored);
        return err ? err : WITH_BACKING(name->dir, stored_remove(backing, stored.entry, false));
}

static int give_name(struct backing_fd *dir, struct staging *staging, const struct online_job *job,
                     const struct stored_name *stored)
{
        if (job->published > 0 || job->is_split || job->was_nameless) {
                struct inode *made;
                struct stat st;
                int err = stored_make(dir, stored,
                                      &(struct recipe){ .original = job->replica->new->inode },
                                      &made, &st);
                inode_unref(made);
                return err;
        }
        struct stored_name staged = { 0 };
        staging_name(staged.entry, "", job->number);
        return WITH_BACKING(staging->dir,
                            stored_rename(backing, &staged, dir, stored, RENAME_NOREPLACE));
}

static int publish_name(struct staging *staging, const struct online_job *job,
                        const struct old_name *name)
{
        struct stored_name stored;
        staging_touch(staging, name->dir);
        int err = old_name_encode(name, staging->store->ring.target, &stored);
        if (!err &&
            (err = WITH_BACKING(name->dir, give_name(backing, staging, job, &stored))) == -EEXIST &&
            !(err = remove_name(staging, name, stored.keys)))
                err = WITH_BACKING(name->dir, give_name(backing, staging, job, &stored));
        return err;
}

/* The side file will be the only record of a long name. */
static int verify_name(const struct old_name *name, const struct keyset *keys)
{
        char text[STORED_NAME_MAX + 1];
        struct stored_name stored;
        int err = old_name_encode(name, keys, &stored);
        if (!err && stored.side[0])
                err = WITH_BACKING(
                        name->dir,
                        WITH_OVERRIDE(backing, longname_read(backing->fd, stored.entry, text)));
        return err == ERR_DAMAGED ? ERR_MISMATCH : err;
}

int online_foresee(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        (void)r;
        staging_hold_parents(staging, job->old);
        return 0;
}

int online_publish(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        int err = take_names(job);
        job->old->is_switching = !err;
        while (!err && job->names && job->published < job->name_count)
                job->published += !(err = publish_name(staging, job, &job->names[job->published]));
        for (size_t i = 0; !err && job->names && i < job->published; i++)
                err = verify_name(&job->names[i], r->store->ring.target);
        if (err == -EISDIR)
                job->obstacle = "another entry has its new name";
        return err;
}

int online_anchor(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        (void)r;
        char anchor[NAME_MAX + 1];
        int err = job->is_split ? staging_doubt_split(staging) : 0;
        if (err || job->name_count < 2)
                return err;
        staging_name(anchor, ANCHOR_PREFIX, job->number);
        err = WITH_BACKING(staging->dir,
                           or_errno(linkat(AT_FDCWD, fd_path(job->replica->new->fd).text,
                                           backing->fd, anchor, AT_SYMLINK_FOLLOW)));
        job->has_anchor = !err;
        return err;
}

/* The descriptor keeps its number, so whoever has it in use goes on with the new form. */
static void take_over(struct online_job *job, struct stat *st)
{
        struct backing_fd *old = job->replica->old, *new = job->replica->new;
        struct store *store = job->old->store;

        /* Freeing a large file's blocks can take long, so a duplicate keeps the old form open until
         * after the pause. Not on a remote store, whose server must see it closed. */
        job->old_fd = store->fs.remote ? 0 : fcntl(old->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        while (dup3(new->fd, old->fd, O_CLOEXEC) < 0 && (errno == EINTR || errno == EBUSY))
                ;
        old->access = new->access;
        old->replica = NULL;
        file_init(&old->file, store, new->file.keys, old->fd);
        old->file.errors = &job->old->errors;
        old->file.wrote_filler = new->file.wrote_filler;

        job->old->hidden_links = job->is_split + job->has_anchor;
        st->st_nlink = job->name_count;
        table_lock(store);
        if (job->is_split) {
                table_unlink(store->root, PART_FILE);
                store->table->split = NULL;
        }
        table_supplant(job->old, new->inode, st);
        table_unlock(store);
        job->is_released = true;
}

/* Once one old name has gone, the replica is the file, whatever becomes of the others. */
int online_release(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        struct stat st;
        int stale = check_replica(job);
        ssize_t count = stale ? stale : old_names_count(job->old);
        int err = count < (ssize_t)job->name_count ? count < 0 ? (int)count : -ESTALE
                                                   : replica_copy_attrs(job->replica);
        if (err || (err = sys_stat(job->replica->new->fd, "", &st)))
                return err;

        for (size_t i = 0; i < job->name_count; i++) {
                int failure = remove_name(staging, &job->names[i], r->store->ring.present);
                if (failure && i == 0)
                        return failure;
                err = err ? err : failure;
        }
        take_over(job, &st);
        return err;
}

int online_unanchor(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        (void)r;
        char anchor[NAME_MAX + 1];
        if (!job->has_anchor)
                return 0;
        job->has_anchor = false;
        job->old->hidden_links = job->is_split && job->is_released;
        staging_name(anchor, ANCHOR_PREFIX, job->number);
        return stored_unlink(staging->dir, anchor);
}

int online_detach(const struct rekey *r, struct staging *staging, struct online_job *job)
{
        char entry[NAME_MAX + 1];
        int err = 0;
        for (size_t i = 0; !job->is_released && i < job->published; i++) {
                int failure = remove_name(staging, &job->names[i], r->store->ring.target);
                err = err ? err : failure == -ENOENT ? 0 : failure;
        }
        if (job->replica && job->replica->new && !job->published && !job->is_split) {
                staging_name(entry, "", job->number);
                stored_unlink(staging->dir, entry);
        }

        job->old->is_switching = false;
        job->old->hidden_links = job->is_split && job->is_released;
        job->published = 0;
        if (job->replica && !job->is_split)
                job->replica->old->replica = NULL;
        return err;
}

void online_job_free(struct online_job *job)
{
        replica_free(job->replica);
        old_names_free(job->names, job->name_count);
        if (job->old_fd > 0)
                close(job->old_fd);
        job->replica = NULL;
        job->names = NULL;
        job->old_fd = 0;
}

static int rename_in(struct backing_fd *dir, const struct old_name *name)
{
        struct stored_name old, new;
        int err = old_name_encode(name, name->keys, &old);
        if (!err)
                err = old_name_encode(name, dir->inode->store->ring.target, &new);
        if (!err &&
            !(err = WITH_OVERRIDE(dir, longname_write(dir->inode->store, dir->fd, &new, NULL))))
                err = verify_name(name, new.keys);
        if (!err && !(err = stored_rename(dir, &old, dir, &new, RENAME_NOREPLACE)))
                vacated_add(dir->inode, name->name, name->keys);
        return err;
}

int online_rename(struct staging *staging, struct inode *inode, const char **obstacle)
{
        struct old_name *names;
        ssize_t count = old_names_of(inode, &names);
        int err = count < 0 ? (int)count : 0;
        for (ssize_t i = 0; !err && i < count; i++) {
                staging_touch(staging, names[i].dir);
                err = WITH_BACKING(names[i].dir, rename_in(backing, &names[i]));
        }
        old_names_free(names, count < 0 ? 0 : (size_t)count);
        *obstacle = err == -EXDEV    ? "its filesystem cannot rename it"
                    : err == -EEXIST ? "another entry has its new name"
                                     : NULL;
        return err ? err : (int)count;
}

bool online_is_due(struct inode *inode)
{
        if (S_ISREG(inode->type) || S_ISLNK(inode->type)) {
                table_lock(inode->store);
                bool is_due =
                        inode->keys == inode->store->ring.present && !LIST_EMPTY(&inode->links);
                table_unlock(inode->store);
                return is_due;
        }
        return old_names_count(inode) != 0;
}

const struct keyset *online_previous_keys_of(const struct inode *inode)
{
        bool has_content = S_ISREG(inode->type) || S_ISLNK(inode->type);
        return has_content && keyring_is_previous(&inode->store->ring, inode->keys) ? inode->keys
                                                                                    : NULL;
}
