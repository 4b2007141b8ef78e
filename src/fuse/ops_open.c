/* Opening, syncing and closing files. */
#include "fuse/log.h"
#include "fuse/ops.h"

#include <stdlib.h>

static struct fuse_file *file_of(const struct fuse_file_info *info)
{
        return (struct fuse_file *)(uintptr_t)info->fh;
}

int begin_open_file(fuse_req_t req, struct inode *inode, struct fuse_file_info *info, bool is_new)
{
        struct fs *fs = fs_of(req);
        struct fuse_file *file = malloc(sizeof(*file));
        int err = file ? open_file_begin(&file->opened, inode,
                                         (info->flags & O_ACCMODE) != O_RDONLY, is_new)
                       : -ENOMEM;
        if (err) {
                free(file);
                return err;
        }

        file->opener = fuse_req_ctx(req)->pid;
        pthread_mutex_lock(&fs->lock);
        TAILQ_INSERT_TAIL(&fs->files, file, list);
        fs->file_count++;
        pthread_mutex_unlock(&fs->lock);

        info->fh = (uintptr_t)file;
        info->keep_cache = fs->store->others != SHARED_WRITERS && !file->opened.cache_is_stale;
        info->noflush = !file->opened.writing;

        /* The page cache cuts a write at page borders, and another mount could append in
         * between. */
        info->direct_io = fs->store->others == SHARED_WRITERS && file->opened.writing &&
                          info->flags & O_APPEND;

        if (file->opened.writing && file->opened.is_exposed)
                log_once(
                        fs, inode,
                        "a migration left it under the old master key, which also protects what is "
                        "written to it unless it is emptied first; run 'xoofs check --repair' on "
                        "the volume");

        /* The kernel may remember that the file has no blocks: see adjust_attributes. */
        if (file->opened.writing && file->opened.has_no_blocks)
                expire_attributes(fs, inode);
        return 0;
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        int err = (info->flags & O_ACCMODE) != O_RDONLY ? config_guard_check(req) : 0;
        if (!err)
                err = begin_open_file(req, inode_of(req, id), info, false);
        if (err)
                reply_status(req, err);
        else
                fuse_reply_open(req, info);
}

int sync_open_file(const struct fuse_file_info *info, bool data_only)
{
        return open_file_sync(&file_of(info)->opened, data_only);
}

static void on_fsync(fuse_req_t req, fuse_ino_t id, int data_only, struct fuse_file_info *info)
{
        (void)id;
        reply_status(req, sync_open_file(info, data_only));
}

static void on_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        (void)id;
        reply_status(req, open_file_flush(&file_of(info)->opened));
}

static void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        (void)id;
        struct fs *fs = fs_of(req);
        struct fuse_file *file = file_of(info);
        pthread_mutex_lock(&fs->lock);
        TAILQ_REMOVE(&fs->files, file, list);
        fs->file_count--;
        pthread_mutex_unlock(&fs->lock);

        int err = open_file_flush_rest(&file->opened);
        if (err)
                log_lost_write(fs, file->opened.inode, err);
        open_file_end(&file->opened);
        free(file);
        reply_status(req, 0);
}

/* The kernel does not release files one by one when the connection ends. */
int end_open_files(struct fs *fs)
{
        int result = 0;
        for (struct fuse_file *file = TAILQ_FIRST(&fs->files), *next; file; file = next) {
                next = TAILQ_NEXT(file, list);
                int err = open_file_cut_off(&file->opened);
                result = result ? result : err;
                open_file_end(&file->opened);
                free(file);
        }
        return result;
}

void add_open_ops(struct fuse_lowlevel_ops *ops)
{
        ops->open = on_open;
        ops->fsync = on_fsync;
        ops->flush = on_flush;
        ops->release = on_release;
}
