/* Modes, owners, sizes and times. */
#include "fuse/caller.h"
#include "fuse/log.h"
#include "fuse/ops.h"
#include "fuse/protocol.h"
#include "store/entry.h"
#include "store/root.h"
#include "util/libc.h"

static void reply_attributes(fuse_req_t req, struct inode *inode, struct stat *st, int err)
{
        if (err) {
                reply_status(req, err);
                return;
        }
        adjust_attributes(fs_of(req), inode, st);
        fuse_reply_attr(
                req, st,
                attribute_cache_time(req, id_of(fs_of(req), inode), cache_time(fs_of(req))));
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        (void)info;
        struct stat st;
        reply_attributes(req, inode_of(req, id), &st, inode_stat(inode_of(req, id), &st));
}

static struct timespec time_to_set(struct timespec given, int which, int set, int set_now)
{
        if (which & set_now)
                return (struct timespec){ .tv_nsec = UTIME_NOW };
        return which & set ? given : (struct timespec){ .tv_nsec = UTIME_OMIT };
}

static int set_times(struct inode *inode, const struct stat *wanted, int which, struct stat *st)
{
        const struct timespec times[2] = {
                time_to_set(wanted->st_atim, which, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW),
                time_to_set(wanted->st_mtim, which, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW),
        };
        int err = inode_set_times_stat(inode, times, st);

        /* The kernel has allowed this, so it only passes on the time of a write or a touch. On
         * another user's file, a daemon that is not root can set no time but the present. */
        if (err == -EPERM)
                err = inode_set_times_stat(inode, NULL, st);
        return err == -EACCES && !(which & FUSE_SET_ATTR_ATIME) ? inode_stat(inode, st) : err;
}

static int set_size(fuse_req_t req, struct inode *inode, off_t size, bool by_path)
{
        int err = WITH_CHANGE(inode, by_path, change_truncate(file, size));
        log_damage(fs_of(req), inode, err, "content", -1);
        return !err && size == 0 ? entry_rekey_empty(inode) : err;
}

/* Under uid= or gid= no change would show, so only the shown id is accepted, and is not stored. */
static int set_owner(const struct mount_options *options, struct inode *inode,
                     const struct stat *wanted, int which)
{
        bool user = which & FUSE_SET_ATTR_UID, group = which & FUSE_SET_ATTR_GID;
        if ((user && options->owner.is_set && wanted->st_uid != options->owner.id) ||
            (group && options->group.is_set && wanted->st_gid != options->group.id))
                return -EPERM;

        user &= !options->owner.is_set;
        group &= !options->group.is_set;
        return user || group ? inode_chown(inode, user ? wanted->st_uid : (uid_t)-1,
                                           group ? wanted->st_gid : (gid_t)-1)
                             : 0;
}

/* The kernel passes on the times that it has cached, and ignores the reply's attributes. A utimens
 * of a deleted file can look the same, so these grant nothing and are valid for no time. */
static void reply_no_attributes(fuse_req_t req, const struct inode *inode)
{
        const struct stat none = { .st_ino = inode_number(inode),
                                   .st_mode = S_IFREG,
                                   .st_uid = fuse_req_ctx(req)->uid,
                                   .st_gid = fuse_req_ctx(req)->gid };
        fuse_reply_attr(req, &none, 0);
}

/* An mtime that has not changed is not set again: a server may have a finer or a newer one, and
 * another user's file could only get the present time. Nor may this fail, as the next close or
 * syncfs would report lost data. */
static bool absorb_cached_times(fuse_req_t req, struct inode *inode, const struct stat *wanted,
                                int which, bool has_file)
{
        if (which != (FUSE_SET_ATTR_MTIME | FUSE_SET_ATTR_CTIME))
                return false;
        bool is_absorbed = inode_absorb_mtime(inode, wanted->st_mtim, has_file);
        if (!is_absorbed && !inode_has_mtime(inode, wanted->st_mtim))
                return false;

        struct stat st;
        if (is_absorbed || inode_accept_ctime(inode, &st) < 0)
                reply_no_attributes(req, inode);
        else
                reply_attributes(req, inode, &st, 0);
        return true;
}

/* The owner goes before the mode, since changing it clears set-id bits; the times go last. */
static void on_setattr(fuse_req_t req, fuse_ino_t id, struct stat *wanted, int which,
                       struct fuse_file_info *info)
{
        struct inode *inode = inode_of(req, id);
        if (absorb_cached_times(req, inode, wanted, which, info))
                return;

        struct stat st;
        int err = config_guard_check(req);
        if (!err && protocol_drops_privileges())
                err = caller_drop_privileges(req, inode);
        if (!err)
                err = set_owner(fs_of(req)->options, inode, wanted, which);
        if (!err && which & FUSE_SET_ATTR_MODE)
                err = inode_chmod(inode, wanted->st_mode & ALLPERMS);
        if (!err && which & FUSE_SET_ATTR_SIZE)
                err = set_size(req, inode, wanted->st_size, !info);
        if (!err)
                err = which & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)
                              ? set_times(inode, wanted, which, &st)
                              : inode_stat(inode, &st);
        reply_attributes(req, inode, &st, err);
}

void on_statfs(fuse_req_t req, fuse_ino_t id)
{
        (void)id;
        struct statvfs st;
        int err = store_statfs(fs_of(req)->store, &st);
        st.f_namemax = NAME_MAX;
        if (err)
                reply_status(req, err);
        else
                fuse_reply_statfs(req, &st);
}

void add_attribute_ops(struct fuse_lowlevel_ops *ops)
{
        ops->getattr = on_getattr;
        ops->setattr = on_setattr;
        ops->statfs = on_statfs;
}
