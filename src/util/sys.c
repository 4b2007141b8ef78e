#include "util/sys.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SCAN_BATCH 32768

/* Older headers lack these. Where calls have other numbers, as on MIPS, this one does not exist. */
#define OPENAT2 437
#define RESOLVE_NO_SYMLINKS 4

/* The kernel clears the whole buffer that it is offered, so a small one is tried first. */
#define XATTR_FIRST_TRY 1024

bool sys_kernel_is_at_least(long major, long minor)
{
        struct utsname system = { 0 };
        char *dot;
        uname(&system);
        long running = strtol(system.release, &dot, 10);
        return running == major ? *dot && strtol(dot + 1, NULL, 10) >= minor : running > major;
}

bool sys_is_in_group(gid_t group)
{
        int count = getgroups(0, NULL);
        gid_t *groups = count > 0 ? calloc((size_t)count, sizeof(*groups)) : NULL;
        bool found = group == getegid();
        for (int i = groups ? getgroups(count, groups) : 0; i > 0; i--)
                found |= groups[i - 1] == group;
        free(groups);
        return found;
}

struct fd_path fd_path(int fd)
{
        struct fd_path path;
        (void)snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
        return path;
}

bool sys_has_proc(void)
{
        return access("/proc/self/fd", F_OK) == 0 || errno != ENOENT;
}

static int blame_proc(int err)
{
        return err == -ENOENT && !sys_has_proc() ? ERR_NO_PROC : err;
}

int or_proc_errno(ssize_t result)
{
        return blame_proc(or_errno(result));
}

static int open_path(int dir, const char *path, int flags)
{
        int fd = or_errno(TEMP_FAILURE_RETRY(openat(dir, path, flags | O_CLOEXEC | O_NOCTTY)));
        return fd == -EPERM && flags & O_NOATIME ? open_path(dir, path, flags & ~O_NOATIME) : fd;
}

int sys_open(int dir, const char *name, int flags)
{
        return open_path(dir, name, flags | O_NOFOLLOW | O_NONBLOCK);
}

int sys_open_nested(int dir, const char *path, int flags)
{
        /* Unlike openat, this refuses flags that make no sense with O_PATH. */
        flags |= O_CLOEXEC | (flags & O_PATH ? 0 : O_NOCTTY | O_NONBLOCK | O_LARGEFILE);
        const uint64_t how[] = { (unsigned)flags, 0, RESOLVE_NO_SYMLINKS };
        return or_errno(syscall(OPENAT2, dir, path, how, sizeof(how)));
}

int sys_reopen(int fd, int flags)
{
        return blame_proc(open_path(AT_FDCWD, fd_path(fd).text, flags));
}

int sys_open_regular(int dir, const char *name, int flags)
{
        struct stat st;
        int err = sys_stat(dir, name, &st);
        if (err || !S_ISREG(st.st_mode))
                return err ? err : ERR_DAMAGED;

        /* Only a regular file can be under a lease. */
        int fd = sys_open(dir, name, flags);
        return fd == -EWOULDBLOCK ? open_path(dir, name, flags | O_NOFOLLOW) : fd;
}

ssize_t sys_read(int fd, void *buffer, size_t length, off_t offset)
{
        size_t done = 0;
        while (done < length) {
                ssize_t n = pread(fd, (char *)buffer + done, length - done, offset + (off_t)done);
                if (n == 0)
                        break;
                if (n > 0)
                        done += (size_t)n;
                else if (errno != EINTR)
                        return -errno;
        }
        return (ssize_t)done;
}

int sys_write(int fd, const void *buffer, size_t length, off_t offset, size_t *written)
{
        size_t done = 0;
        int err = 0;
        while (done < length && !err) {
                ssize_t n = pwrite(fd, (const char *)buffer + done, length - done,
                                   offset + (off_t)done);
                if (n > 0)
                        done += (size_t)n;
                else if (n == 0)
                        err = -EIO;
                else if (errno != EINTR)
                        err = -errno;
        }
        if (written)
                *written = done;
        return err;
}

static struct timespec timespec_of(struct statx_timestamp time)
{
        return (struct timespec){ .tv_sec = (time_t)time.tv_sec, .tv_nsec = (long)time.tv_nsec };
}

static int stat_in_full(int fd, const char *name, int flags, unsigned more, struct stat *st,
                        struct statx *x)
{
        *x = (struct statx){ 0 };
        int err = or_errno(statx(fd, name,
                                 AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | flags,
                                 STATX_BASIC_STATS | more, x));
        *st = (struct stat){ .st_dev = makedev(x->stx_dev_major, x->stx_dev_minor),
                             .st_ino = x->stx_ino,
                             .st_mode = x->stx_mode,
                             .st_nlink = x->stx_nlink,
                             .st_uid = x->stx_uid,
                             .st_gid = x->stx_gid,
                             .st_rdev = makedev(x->stx_rdev_major, x->stx_rdev_minor),
                             .st_size = (off_t)x->stx_size,
                             .st_blksize = (blksize_t)x->stx_blksize,
                             .st_blocks = (blkcnt_t)x->stx_blocks,
                             .st_atim = timespec_of(x->stx_atime),
                             .st_mtim = timespec_of(x->stx_mtime),
                             .st_ctim = timespec_of(x->stx_ctime) };
        return err;
}

int sys_stat_birth(int fd, const char *name, struct stat *st, uint32_t *birth)
{
        struct statx x;
        int err = stat_in_full(fd, name, 0, birth ? STATX_BTIME : 0, st, &x);
        if (birth)
                *birth = x.stx_mask & STATX_BTIME
                                 ? (uint32_t)x.stx_btime.tv_sec ^ x.stx_btime.tv_nsec
                                 : 0;
        return err;
}

int sys_stat_fresh(int fd, const char *name, struct stat *st)
{
        struct statx x;
        return stat_in_full(fd, name, AT_STATX_FORCE_SYNC, 0, st, &x);
}

int sys_stat_cached(int dir, const char *name, struct stat *st, bool *is_mount)
{
        struct statx x;
        int err = stat_in_full(dir, name, AT_STATX_DONT_SYNC, 0, st, &x);
        *is_mount = x.stx_attributes & STATX_ATTR_MOUNT_ROOT;
        return err;
}

int sys_stat(int fd, const char *name, struct stat *st)
{
        return sys_stat_birth(fd, name, st, NULL);
}

int sys_chmod(int fd, mode_t mode)
{
        int err = or_errno(fchmod(fd, mode));
        return err == -EBADF ? or_proc_errno(chmod(fd_path(fd).text, mode)) : err;
}

int sys_chown(int fd, uid_t owner, gid_t group)
{
        return or_errno(fchownat(fd, "", owner, group, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
}

int sys_set_times(int fd, const struct timespec times[2])
{
        int err = or_errno(futimens(fd, times));
        return err == -EBADF ? or_proc_errno(utimensat(AT_FDCWD, fd_path(fd).text, times, 0)) : err;
}

int sys_remove(int dir, const char *name)
{
        int err = or_errno(unlinkat(dir, name, 0));
        if (err == -EISDIR)
                err = or_errno(unlinkat(dir, name, AT_REMOVEDIR));
        return err == -ENOENT ? 0 : err;
}

int sys_sync(int fd)
{
        return if_supported(or_errno(fsync(fd)));
}

int sys_sync_dir(int dir)
{
        int err = sys_sync(dir);
        if (err != -EBADF)
                return err;

        int fd = sys_reopen(dir, O_RDONLY | O_DIRECTORY);
        if (fd < 0)
                return fd;
        err = sys_sync(fd);
        close(fd);
        return err;
}

int sys_sync_filesystem(int dir)
{
        int err = or_errno(syncfs(dir));
        return err && !is_unsupported(err) ? err : sys_sync(dir);
}

/* Gets a value or, without a name, the list of names. */
static int read_xattr(int fd, const char *name, void *buffer, size_t size)
{
        int length =
                size > XATTR_FIRST_TRY ? read_xattr(fd, name, buffer, XATTR_FIRST_TRY) : -ERANGE;
        if (length == -ERANGE)
                length = or_errno(name ? fgetxattr(fd, name, buffer, size)
                                       : flistxattr(fd, buffer, size));
        if (length == -EBADF)
                length = or_proc_errno(name ? getxattr(fd_path(fd).text, name, buffer, size)
                                            : listxattr(fd_path(fd).text, buffer, size));
        return length;
}

ssize_t sys_getxattr(int fd, const char *name, void *value, size_t size)
{
        return read_xattr(fd, name, value, size);
}

ssize_t sys_listxattr(int fd, char *names, size_t size)
{
        return read_xattr(fd, NULL, names, size);
}

ssize_t sys_listxattr_length(int dir, const char *name)
{
        char path[sizeof(struct fd_path) + NAME_MAX + 1];
        stpcpy(stpcpy(stpcpy(path, fd_path(dir).text), "/"), name);
        return or_errno(llistxattr(path, NULL, 0));
}

ssize_t sys_explain_xattr_result(int dir, ssize_t result)
{
        return result == -EIO && is_unsupported(sys_listxattr(dir, NULL, 0)) ? -EOPNOTSUPP : result;
}

int sys_setxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
        int err = or_errno(fsetxattr(fd, name, value, size, flags));
        return err == -EBADF ? or_proc_errno(setxattr(fd_path(fd).text, name, value, size, flags))
                             : err;
}

int sys_removexattr(int fd, const char *name)
{
        int err = or_errno(fremovexattr(fd, name));
        return err == -EBADF ? or_proc_errno(removexattr(fd_path(fd).text, name)) : err;
}

/* Takes over fd, which may be an error. */
static int scan_and_close(int fd, sys_visitor *visit, void *context)
{
        if (fd < 0)
                return fd;
        alignas(struct dirent) char records[SCAN_BATCH];
        int filled, result = 0;
        while (!result &&
               (filled = or_errno(syscall(SYS_getdents64, fd, records, sizeof(records)))) > 0) {
                const struct dirent *record;
                for (int at = 0; !result && at < filled; at += record->d_reclen) {
                        record = (const void *)(records + at);
                        if (strcmp(record->d_name, ".") != 0 && strcmp(record->d_name, "..") != 0)
                                result = visit(context,
                                               &(struct sys_dirent){ record->d_name, record->d_ino,
                                                                     record->d_type });
                }
        }
        close(fd);
        return result || filled == -ENOENT ? result : filled; /* a deleted directory gives ENOENT */
}

int sys_scan(int dir, sys_visitor *visit, void *context)
{
        int fd = sys_open(dir, ".", O_RDONLY | O_DIRECTORY | O_NOATIME);
        if (fd == -EACCES) /* "." needs the right to search, which listing does not */
                fd = sys_reopen(dir, O_RDONLY | O_DIRECTORY | O_NOATIME);
        return scan_and_close(fd, visit, context);
}

int sys_scan_path(const char *path, sys_visitor *visit, void *context)
{
        return scan_and_close(open_path(AT_FDCWD, path, O_RDONLY | O_DIRECTORY), visit, context);
}
