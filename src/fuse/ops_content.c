/* Reading, writing and holes.
 *
 * With the writeback cache, the kernel handles O_APPEND, reads on write-only files and writes
 * through whichever open file it likes. So these requests go by the node alone. */
#include "fuse/caller.h"
#include "fuse/log.h"
#include "fuse/ops.h"
#include "fuse/protocol.h"
#include "fuse/writeback.h"

#include <fcntl.h>

static void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct handle *file = enter(req, id, ACCESS_READ);
        if (!file)
                return;

        ssize_t count =
                size <= REQUEST_MAX ? file_read(&file->file, reply_buffer, size, offset) : -EINVAL;
        log_damage(fs, file->node, (int)count, "content", offset);
        leave(fs, file);
        if (count < 0)
                reply_status(req, (int)count);
        else
                fuse_reply_buf(req, (const char *)reply_buffer, (size_t)count);
}

/* The program has long returned from this write. See on_flush for how it gets to hear. */
static void note_lost_write(struct fs *fs, struct node *node, int err)
{
        table_lock(&fs->table);
        node->lost_writes++;
        node->write_error = err;
        table_unlock(&fs->table);
        log_lost_write(fs, node, err);
}

static void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *info)
{
        struct fs *fs = fs_of(req);
        struct node *node = node_of(fs, id);
        struct handle *file;
        int err = handle_get(&fs->table, node, ACCESS_WRITE, &file);
        if (!err) {
                if (protocol_drops_privileges())
                        err = caller_drop_privileges(req, file);
                if (!err && fs->store->shared && !info->writepage && info->flags & O_APPEND)
                        err = file_append(&file->file, data, size);
                else if (!err)
                        err = file_write(&file->file, data, size, offset);
                file->written = true;
                leave(fs, file);
        }

        log_damage(fs, node, err, "content", offset);
        if (err && info->writepage)
                note_lost_write(fs, node, err);

        /* Never a short count: writeback would take it for success. */
        if (err)
                reply_status(req, err);
        else
                fuse_reply_write(req, size);
}

static void on_fallocate(fuse_req_t req, fuse_ino_t id, int mode, off_t offset, off_t length,
                         struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct handle *file = enter(req, id, ACCESS_WRITE);
        if (!file)
                return;

        /* This request has no flag for it. */
        int err = fuse_req_ctx(req)->uid != 0 ? caller_drop_privileges(req, file) : 0;
        if (!err)
                err = file_allocate(&file->file, mode, offset, length);
        log_damage(fs, file->node, err, "content", offset);
        leave(fs, file);
        reply_status(req, err);
}

/* The kernel does not write dirty pages back before it asks for holes, so a hole in the backing
 * file may have data waiting for it. */
static void on_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
                     struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct handle *file = enter(req, id, ACCESS_READ);
        if (!file)
                return;

        /* EINVAL says "cannot tell", after which programs read the whole file. */
        off_t found = writeback_settle(req, file->node) ? file_seek(&file->file, offset, whence)
                                                        : -EINVAL;
        leave(fs, file);
        if (found < 0)
                reply_status(req, (int)found);
        else
                fuse_reply_lseek(req, found);
}

void add_content_ops(struct fuse_lowlevel_ops *ops)
{
        ops->read = on_read;
        ops->write = on_write;
        ops->fallocate = on_fallocate;
        ops->lseek = on_lseek;
}
