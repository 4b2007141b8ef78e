/* SEEK_DATA and SEEK_HOLE.
 *
 * The kernel does not write dirty pages back before it asks, so a hole in the backing file may have
 * data waiting for it. Dropping the hole's cached pages makes the kernel deliver that data. */
#include "fuse/ops.h"
#include "fuse/protocol.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct seek {
        struct fs *fs;
        fuse_req_t req;
        struct handle *file;
        off_t offset;
        int whence;
};

/* Has the kernel write back the hole that starts at offset, if there is one. */
static int settle_hole(const struct seek *seek, off_t offset)
{
        off_t data = file_seek(&seek->file->file, offset, SEEK_DATA);
        if (data == offset)
                return 0;
        if (data < 0 && data != -ENXIO)
                return (int)data;

        /* A length of 0 reaches to the end, which may be further than we know. */
        return fuse_lowlevel_notify_inval_inode(seek->fs->session,
                                                id_of(seek->fs, seek->file->node), offset,
                                                data < 0 ? 0 : data - offset);
}

static off_t seek_settled(const struct seek *seek)
{
        struct store_file *file = &seek->file->file;
        off_t candidate = seek->offset;
        for (;;) {
                int err = settle_hole(seek, candidate);
                if (err)
                        return err;
                off_t found = file_seek(file, seek->offset, seek->whence);
                if (seek->whence == SEEK_DATA || found <= candidate)
                        return found;
                candidate = found;
        }
}

static void finish(const struct seek *seek, off_t found)
{
        leave(seek->fs, seek->file);
        if (found < 0)
                reply_status(seek->req, (int)found);
        else
                fuse_reply_lseek(seek->req, found);
}

static void *serve_apart(void *context)
{
        struct seek *seek = context;
        finish(seek, seek_settled(seek));
        free(seek);
        return NULL;
}

/* The writes that this waits for need workers, so it must not take one up. */
static int start_apart(const struct seek *seek)
{
        struct seek *copy = malloc(sizeof(*copy));
        if (!copy)
                return -ENOMEM;
        *copy = *seek;

        pthread_t thread;
        int err = -pthread_create(&thread, NULL, serve_apart, copy);
        if (err)
                free(copy);
        else
                pthread_detach(thread);
        return err;
}

static void on_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
                     struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct seek seek = { fs, req, enter(req, id, ACCESS_READ), offset, whence };
        if (!seek.file)
                return;

        table_lock(&fs->table);
        bool may_be_dirty = seek.file->node->writers > 0;
        table_unlock(&fs->table);

        if (!may_be_dirty || offset < 0) {
                finish(&seek, file_seek(&seek.file->file, offset, whence));
                return;
        }

        /* EINVAL says "cannot tell", after which programs read the whole file. */
        int err = protocol_invalidation_waits() ? start_apart(&seek) : -EINVAL;
        if (err)
                finish(&seek, err);
}

void add_seek_ops(struct fuse_lowlevel_ops *ops)
{
        ops->lseek = on_lseek;
}
