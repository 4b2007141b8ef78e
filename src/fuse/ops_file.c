/* Open files and their content.
 *
 * With the writeback cache, the kernel handles O_APPEND, reads on write-only handles and writes on
 * whichever handle it likes. So all state belongs to the node, and an open file is only counted. */
#include "fuse/caller.h"
#include "fuse/log.h"
#include "fuse/ops.h"
#include "fuse/protocol.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The bits of fuse_file_info.fh. */
#define OPEN_WRITING 1U
#define OPEN_PINNED 2U

static bool is_writing(const struct fuse_file_info *info)
{
        return (info->flags & O_ACCMODE) != O_RDONLY;
}

void begin_open_file(struct fs *fs, struct handle *handle, struct fuse_file_info *info)
{
        bool pinned = handle_note_open(&fs->table, handle, is_writing(info));
        info->fh = (is_writing(info) ? OPEN_WRITING : 0) | (pinned ? OPEN_PINNED : 0);
        info->keep_cache = !fs->store->shared;
}

static int prepare_change(fuse_req_t req, struct handle *file)
{
        return protocol_drops_privileges() ? caller_drop_privileges(req, file) : 0;
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        struct fs *fs = fs_of(req);
        bool truncate = info->flags & O_TRUNC;
        struct handle *file =
                enter(req, id, is_writing(info) || truncate ? ACCESS_WRITE : ACCESS_READ);
        if (!file)
                return;

        int err = prepare_change(req, file);
        if (!err && truncate)
                err = file_truncate(&file->file, 0);
        if (!err)
                begin_open_file(fs, file, info);

        /* The kernel may remember that the file has no blocks: see show_attributes. */
        struct stat st;
        if (!err && is_writing(info) && fstat(file->fd, &st) == 0 && st.st_blocks == 0)
                expire_attributes(fs, file->node);
        leave(fs, file);

        if (err)
                reply_status(req, err);
        else
                fuse_reply_open(req, info);
}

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

static void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct handle *file = enter(req, id, ACCESS_WRITE);
        if (!file)
                return;

        int err = prepare_change(req, file);
        if (!err)
                err = file_write(&file->file, data, size, offset);
        file->written = true;
        log_damage(fs, file->node, err, "content", offset);
        leave(fs, file);

        /* Never a short count: writeback would take it for success. */
        if (err)
                reply_status(req, err);
        else
                fuse_reply_write(req, size);
}

/* Writeback can deliver a write after the time of that write. The backing file then has a later
 * time than the one that programs have seen. */
static void restore_mtime(const struct fs *fs, struct handle *file)
{
        pthread_mutex_lock(&file->lock);
        bool known = file->mtime.tv_nsec != UTIME_OMIT && file->mtime.tv_nsec != UTIME_NOW;
        if (!fs->store->shared && known && atomic_exchange(&file->written, false))
                backing_set_times(file->fd,
                                  (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, file->mtime });
        pthread_mutex_unlock(&file->lock);
}

static void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        struct fs *fs = fs_of(req);
        struct node *node = node_of(fs, id);
        struct handle *file;
        if (info->fh & OPEN_WRITING && handle_get(&fs->table, node, ACCESS_PATH, &file) == 0) {
                restore_mtime(fs, file);
                leave(fs, file);
        }
        handle_note_release(&fs->table, node, info->fh & OPEN_WRITING, info->fh & OPEN_PINNED);
        reply_status(req, 0);
}

static bool reports_errors_at_close(int fd)
{
        struct statfs st;
        if (fstatfs(fd, &st) < 0)
                return true;
        uint32_t type = (uint32_t)st.f_type;
        return type != EXT4_SUPER_MAGIC && type != XFS_SUPER_MAGIC && type != BTRFS_SUPER_MAGIC &&
               type != F2FS_SUPER_MAGIC && type != TMPFS_MAGIC;
}

/* The kernel writes back and reports errors at every close by itself. Only a network filesystem has
 * something to add; on a local one, ENOSYS spares every later close the round trip. */
static void on_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        struct fs *fs = fs_of(req);
        if (!reports_errors_at_close(fs->store->root)) {
                fuse_reply_err(req, ENOSYS);
                return;
        }
        if (!(info->fh & OPEN_WRITING)) {
                reply_status(req, 0);
                return;
        }

        struct handle *file = enter(req, id, ACCESS_WRITE);
        if (!file)
                return;
        int copy = or_errno(fcntl(file->fd, F_DUPFD_CLOEXEC, 0));
        int err = copy < 0 ? copy : or_errno(close(copy));
        leave(fs, file);
        reply_status(req, err);
}

static void on_fsync(fuse_req_t req, fuse_ino_t id, int data_only, struct fuse_file_info *info)
{
        (void)info;
        struct fs *fs = fs_of(req);
        struct handle *file = enter(req, id, ACCESS_READ);
        if (!file)
                return;
        if (!data_only)
                restore_mtime(fs, file);
        int err = file_sync(&file->file, data_only);
        leave(fs, file);
        reply_status(req, err);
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

void add_file_ops(struct fuse_lowlevel_ops *ops)
{
        ops->open = on_open;
        ops->read = on_read;
        ops->write = on_write;
        ops->flush = on_flush;
        ops->release = on_release;
        ops->fsync = on_fsync;
        ops->fallocate = on_fallocate;
}
