/* Taking names away: unlink, rmdir and rename. */
#include "fuse/ops.h"
#include "store/entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* A name that is about to change, and the handle that keeps its node in reach meanwhile. */
struct subject {
        struct handle *dir;
        struct stored_name name;
        struct handle *handle; /* NULL if there is no entry, or the kernel does not know it */
};

static int find_subject(struct fs *fs, struct subject *subject, const char *text)
{
        struct stat st;
        int err = dir_lookup(&subject->dir->dir, text, &subject->name, &st);
        struct node *node = err ? NULL : node_find(&fs->table, &st);
        if (!node)
                return err;

        struct handle *handle;
        err = handle_get(&fs->table, node, ACCESS_PATH, &handle);
        node_release(&fs->table, node);
        if (!err)
                subject->handle = handle;
        return err == -ESTALE ? 0 : err;
}

static int check_can_go(struct fs *fs, const struct subject *subject)
{
        return !subject->handle || handle_can_be_orphaned(&fs->table, subject->handle) ? 0
                                                                                       : -ENFILE;
}

static void move_subject(struct fs *fs, const struct subject *subject, struct link *added)
{
        if (subject->handle)
                node_move(&fs->table, subject->handle->node, subject->dir->node,
                          subject->name.entry, added);
        else
                free(added);
}

static void leave_subject(struct fs *fs, const struct subject *subject)
{
        if (subject->handle)
                leave(fs, subject->handle);
        leave(fs, subject->dir);
}

static void remove_entry(fuse_req_t req, fuse_ino_t parent, const char *text,
                         int (*remove_backing)(struct store_dir *, const char *))
{
        struct fs *fs = fs_of(req);
        struct subject subject = { .dir = enter(req, parent, ACCESS_READ) };
        if (!subject.dir)
                return;

        pthread_rwlock_t *names = names_lock(&fs->table, subject.dir->node);
        pthread_rwlock_wrlock(names);
        int err = find_subject(fs, &subject, text);
        if (!err)
                err = check_can_go(fs, &subject);
        if (!err)
                err = remove_backing(&subject.dir->dir, subject.name.entry);
        if (!err)
                move_subject(fs, &subject, NULL);
        pthread_rwlock_unlock(names);

        leave_subject(fs, &subject);
        reply_status(req, err);
}

static void on_unlink(fuse_req_t req, fuse_ino_t parent, const char *name)
{
        remove_entry(req, parent, name, entry_unlink);
}

static void on_rmdir(fuse_req_t req, fuse_ino_t parent, const char *name)
{
        remove_entry(req, parent, name, entry_rmdir);
}

static int rename_subjects(struct fs *fs, const struct subject *from, const struct subject *to,
                           unsigned flags)
{
        bool exchange = flags & RENAME_EXCHANGE;
        struct link *forth = link_new(to->dir->node, to->name.entry);
        struct link *back = exchange ? link_new(from->dir->node, from->name.entry) : NULL;

        int err = -ENOMEM;
        if (forth && (back || !exchange))
                err = entry_rename(&from->dir->dir, from->name.entry, &to->dir->dir, &to->name,
                                   flags);

        /* Renaming one hard link onto another changes nothing. */
        if (err || from->handle == to->handle) {
                free(forth);
                free(back);
                return err;
        }
        move_subject(fs, to, back);
        move_subject(fs, from, forth);
        return 0;
}

static int rename_entry(struct fs *fs, struct subject *from, const char *old_name,
                        struct subject *to, const char *new_name, unsigned flags)
{
        int err = find_subject(fs, from, old_name);
        if (err)
                return err;
        err = find_subject(fs, to, new_name);
        if (err == -ENOENT)
                err = entry_name(&to->dir->dir, new_name, &to->name);
        else if (!err && !(flags & RENAME_EXCHANGE))
                err = check_can_go(fs, to);
        return err ? err : rename_subjects(fs, from, to, flags);
}

static void on_rename(fuse_req_t req, fuse_ino_t old_parent, const char *old_name,
                      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
        struct fs *fs = fs_of(req);
        if (flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE)) {
                reply_status(req, -EINVAL);
                return;
        }
        struct subject from = { .dir = enter(req, old_parent, ACCESS_READ) };
        if (!from.dir)
                return;
        struct subject to = { .dir = enter(req, new_parent, ACCESS_READ) };
        if (!to.dir) {
                leave(fs, from.dir);
                return;
        }

        pthread_rwlock_t *one = names_lock(&fs->table, from.dir->node);
        pthread_rwlock_t *other = names_lock(&fs->table, to.dir->node);
        pthread_rwlock_wrlock(MIN(one, other));
        if (one != other)
                pthread_rwlock_wrlock(MAX(one, other));
        int err = rename_entry(fs, &from, old_name, &to, new_name, flags);
        if (one != other)
                pthread_rwlock_unlock(other);
        pthread_rwlock_unlock(one);

        leave_subject(fs, &to);
        leave_subject(fs, &from);
        reply_status(req, err);
}

void add_remove_ops(struct fuse_lowlevel_ops *ops)
{
        ops->unlink = on_unlink;
        ops->rmdir = on_rmdir;
        ops->rename = on_rename;
}
