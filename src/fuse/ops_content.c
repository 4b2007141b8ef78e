/* Reading, writing and holes.
 *
 * With the writeback cache, the kernel handles O_APPEND, reads on write-only files and writes
 * through whichever open file it likes. So these requests go by the inode. */
#include "fuse/caller.h"
#include "fuse/log.h"
#include "fuse/ops.h"
#include "fuse/protocol.h"
#include "fuse/writeback.h"
#include "store/holes.h"
#include "util/sys.h"

static void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
        (void)info;
        struct inode *inode = inode_of(req, id);
        int count =
                size <= REQUEST_MAX ? (int)inode_read(inode, reply_buffer, size, offset) : -EINVAL;
        log_damage(fs_of(req), inode, count, "content", offset);
        if (count < 0)
                reply_status(req, count);
        else
                fuse_reply_buf(req, (const char *)reply_buffer, (size_t)count);
}

static void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *info)
{
        struct fs *fs = fs_of(req);
        struct inode *inode = inode_of(req, id);
        bool appends =
                fs->store->others == SHARED_WRITERS && !info->writepage && info->flags & O_APPEND;
        fs->writes_under_way++;
        int err = config_guard_check(req);
        if (!err && protocol_drops_privileges())
                err = caller_drop_privileges(req, inode);
        if (!err)
                err = WITH_CHANGE(inode, false,
                                  appends ? file_append(file, data, size)
                                          : change_write(file, data, size, offset));
        fs->writes_under_way--;

        /* The kernel leaves O_SYNC and O_DSYNC to us if the write is asynchronous or the file has
         * direct_io. It has not passed the mtime on yet, so only the data is synced. */
        if (!err && !info->writepage && info->flags & O_DSYNC)
                err = if_supported(sync_open_file(info, true));

        /* After a write-back, the program has long returned. It hears at its fsync or close. */
        if (err == ERR_DAMAGED || !info->writepage)
                log_damage(fs, inode, err, "content", offset);
        if (err && info->writepage) {
                inode_count_lost_write(inode, err);
                log_lost_write(fs, inode, err);
        }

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
        struct inode *inode = inode_of(req, id);

        /* This request has no flag for dropping privileges. */
        int err = config_guard_check(req);
        if (!err && fuse_req_ctx(req)->uid != 0)
                err = caller_drop_privileges(req, inode);
        if (!err)
                err = WITH_CHANGE(inode, false, change_allocate(file, mode, offset, length));
        log_damage(fs_of(req), inode, err, "content", offset);
        reply_status(req, err);
}

/* The kernel does not write dirty pages back before it asks for holes, so a hole in the backing
 * file may have data waiting for it. EINVAL says "cannot tell", after which programs read the whole
 * file. */
static void on_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
                     struct fuse_file_info *info)
{
        (void)info;
        struct inode *inode = inode_of(req, id);
        off_t found = writeback_settle(req, inode)
                              ? WITH_FILE(inode, false, file_seek(file, offset, whence))
                              : -EINVAL;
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
