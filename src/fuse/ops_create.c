/* Making entries. */
#include "fuse/caller.h"
#include "fuse/ops.h"
#include "store/entry.h"

#include <fcntl.h>
#include <unistd.h>

/* What to make: a hard link to an original, a symlink to a target, or else what the mode says. */
struct recipe {
        const struct handle *original;
        const char *target;
        mode_t mode;
        dev_t device;
        struct fuse_file_info *open; /* for a file that is opened at once */
};

/* Returns the descriptor of a file that is to be opened, or 0, or an error. */
static int make_backing(fuse_req_t req, struct store_dir *dir, const struct stored_name *name,
                        const struct recipe *recipe)
{
        if (recipe->original)
                return entry_link(dir, name, recipe->original->fd);
        if (recipe->target)
                return entry_symlink(dir, name, recipe->target);

        mode_t mode = caller_new_mode(req, dir->fd, recipe->mode);
        if (recipe->open)
                return entry_create(dir, name, mode);
        if (S_ISDIR(mode))
                return entry_mkdir(dir, name, mode);
        return entry_mknod(dir, name, mode, recipe->device);
}

static int make_as_caller(fuse_req_t req, struct store_dir *dir, const char *text,
                          struct stored_name *name, const struct recipe *recipe)
{
        int result = caller_assume(req);
        if (result >= 0)
                result = entry_name(dir, text, name);
        if (result >= 0)
                result = make_backing(req, dir, name, recipe);
        caller_resign();
        return result;
}

/* Takes over fd. */
static int open_created(struct fs *fs, struct node *parent, const struct stored_name *name, int fd,
                        struct fuse_entry_param *reply, struct fuse_file_info *info)
{
        struct stat st;
        int err = entry_stat(name->keys, fd, "", &st);
        reply->attr = st;
        if (!err)
                err = describe_entry(fs, parent, name->entry, name->keys, reply);
        if (err) {
                close(fd);
                return err;
        }

        struct node *node = node_of(fs, reply->ino);
        struct handle *file;
        err = handle_adopt(&fs->table, node, fd, &file);
        if (!err) {
                err = begin_open_file(fs, file, info);
                reply->attr = st;
                show_attributes(fs, node, &reply->attr); /* again, now that it has a writer */
                leave(fs, file);
        }
        if (err)
                node_forget(&fs->table, node, 1);
        return err;
}

static int make(fuse_req_t req, struct handle *dir, const char *text, const struct recipe *recipe,
                struct fuse_entry_param *reply)
{
        struct fs *fs = fs_of(req);
        struct stored_name name;
        int result = make_as_caller(req, &dir->dir, text, &name, recipe);

        /* Someone else has made the file since the lookup. ESTALE has the kernel look again. */
        if (result == -EEXIST && recipe->open && !(recipe->open->flags & O_EXCL))
                return -ESTALE;
        if (result < 0)
                return result;
        if (recipe->open)
                return open_created(fs, dir->node, &name, result, reply, recipe->open);

        int err = entry_stat(name.keys, dir->fd, name.entry, &reply->attr);
        return err ? err : describe_entry(fs, dir->node, name.entry, name.keys, reply);
}

static void serve(fuse_req_t req, fuse_ino_t parent, const char *text, const struct recipe *recipe)
{
        struct handle *dir = enter(req, parent, ACCESS_READ);
        if (!dir)
                return;

        struct fuse_entry_param reply = { 0 };
        int err = make(req, dir, text, recipe, &reply);
        leave(fs_of(req), dir);
        if (err)
                reply_status(req, err);
        else if (recipe->open)
                fuse_reply_create(req, &reply, recipe->open);
        else
                fuse_reply_entry(req, &reply);
}

static void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *info)
{
        serve(req, parent, name, &(struct recipe){ .mode = mode, .open = info });
}

static void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
        serve(req, parent, name, &(struct recipe){ .mode = S_IFDIR | mode });
}

static void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
        serve(req, parent, name, &(struct recipe){ .mode = mode, .device = device });
}

static void on_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
        serve(req, parent, name, &(struct recipe){ .target = target });
}

static void on_link(fuse_req_t req, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
        struct fs *fs = fs_of(req);
        struct handle *original = enter(req, id, ACCESS_PATH);
        if (!original)
                return;
        serve(req, parent, name, &(struct recipe){ .original = original });
        leave(fs, original);
}

void add_create_ops(struct fuse_lowlevel_ops *ops)
{
        ops->create = on_create;
        ops->mkdir = on_mkdir;
        ops->mknod = on_mknod;
        ops->symlink = on_symlink;
        ops->link = on_link;
}
