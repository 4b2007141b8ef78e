/* Usage: quirky-store FOLDER SWITCHES [-o FUSE-OPTIONS] MOUNTPOINT
 *
 * A FUSE store that passes calls on to FOLDER and caches nothing. It has a quirk while a file of
 * that name is in the folder SWITCHES:
 *
 *   one-number           every regular file has the same inode number
 *   renumbered           every entry has another number than without this quirk
 *   one-link             every regular file has a link count of 1
 *   no-links             or of 0, as SMB's client can believe after an unlink
 *   first-listing        an open directory keeps giving the listing of the time it was opened
 *   empty-listings       every directory lists as empty
 *   empty-subfolders     so does every directory that lies two or more deep
 *   stale-subfolders     reading such a directory gives ESTALE
 *   lost-entries         a file of 90 to 110 kB is listed, but a lookup does not find it
 *   late-names           listings lack the name that the latest rename has made
 *   lingering-names      listings keep the name that it has taken away
 *   busy-directories     a directory with an open handle below it cannot be renamed
 *   hidden-remains       an unlink leaves a hidden file, as it does of one that is still open
 *   recheck-mode         a write needs the owner's write bit, however the file was opened
 *   dir-sync-einval, dir-sync-enotsup, dir-sync-eio, file-sync-einval, file-sync-enotsup,
 *   file-sync-eio
 */
#define FUSE_USE_VERSION 31

#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RELEASE_WAIT_MICROSECONDS 200000

struct listing {
        int fd;
        int count;
        struct dirent **entries;
};

static int root, switches;
static char *root_path;
static char renamed_from[NAME_MAX + 1], renamed_to[NAME_MAX + 1];

static bool has(const char *quirk)
{
        return faccessat(switches, quirk, F_OK, 0) == 0;
}

static const char *relative(const char *path)
{
        return path[1] ? path + 1 : ".";
}

static int outcome(long result)
{
        return result < 0 ? -errno : (int)result;
}

static ino_t shown_number(ino_t real, mode_t mode)
{
        if (has("one-number") && S_ISREG(mode))
                return 7;
        return has("renumbered") ? real + 1 : real;
}

static void *store_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
        (void)connection;
        config->use_ino = 1;
        config->attr_timeout = config->entry_timeout = config->negative_timeout = 0;
        return NULL;
}

static int store_getattr(const char *path, struct stat *st, struct fuse_file_info *file)
{
        (void)file;
        if (fstatat(root, relative(path), st, AT_SYMLINK_NOFOLLOW) < 0)
                return -errno;
        if (has("lost-entries") && st->st_size > 90000 && st->st_size < 110000)
                return -ENOENT;
        st->st_ino = shown_number(st->st_ino, st->st_mode);
        if (S_ISREG(st->st_mode) && (has("one-link") || has("no-links")))
                st->st_nlink = has("one-link");
        return 0;
}

static int store_statfs(const char *path, struct statvfs *st)
{
        (void)path;
        return outcome(fstatvfs(root, st));
}

/* --- Directories --- */

static struct listing *listing_of(const struct fuse_file_info *file)
{
        return (struct listing *)(uintptr_t)file->fh;
}

static void drop_entries(struct listing *listing)
{
        while (listing->count > 0)
                free(listing->entries[--listing->count]);
        free(listing->entries);
        listing->entries = NULL;
}

static void read_entries(struct listing *listing)
{
        drop_entries(listing);
        listing->count = scandirat(listing->fd, ".", &listing->entries, NULL, NULL);
}

static int store_opendir(const char *path, struct fuse_file_info *file)
{
        int fd = openat(root, relative(path), O_RDONLY | O_DIRECTORY);
        if (fd < 0)
                return -errno;
        struct listing *listing = calloc(1, sizeof(*listing));
        if (!listing)
                abort();
        listing->fd = fd;
        read_entries(listing);
        file->fh = (uintptr_t)listing;
        return 0;
}

static int store_readdir(const char *path, void *buffer, fuse_fill_dir_t add, off_t offset,
                         struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
        struct listing *listing = listing_of(file);
        (void)offset, (void)flags;

        if (has("empty-listings") || (has("empty-subfolders") && strchr(path + 1, '/')))
                return 0;
        if (has("stale-subfolders") && strchr(path + 1, '/'))
                return -ESTALE;
        if (!has("first-listing"))
                read_entries(listing);
        for (int i = 0; i < listing->count; i++) {
                const struct dirent *entry = listing->entries[i];
                struct stat st = { .st_mode = DTTOIF(entry->d_type) };
                st.st_ino = shown_number(entry->d_ino, st.st_mode);
                if (!has("late-names") || strcmp(entry->d_name, renamed_to) != 0)
                        add(buffer, entry->d_name, &st, 0, 0);
        }
        if (has("lingering-names") && renamed_from[0])
                add(buffer, renamed_from, NULL, 0, 0);
        return 0;
}

static int store_fsyncdir(const char *path, int data_only, struct fuse_file_info *file)
{
        (void)path, (void)data_only, (void)file;
        if (has("dir-sync-eio"))
                return -EIO;
        if (has("dir-sync-einval"))
                return -EINVAL;
        return has("dir-sync-enotsup") ? -EOPNOTSUPP : 0;
}

static int store_releasedir(const char *path, struct fuse_file_info *file)
{
        struct listing *listing = listing_of(file);
        (void)path;

        drop_entries(listing);
        close(listing->fd);
        free(listing);
        return 0;
}

/* --- Names --- */

static int store_mkdir(const char *path, mode_t mode)
{
        return outcome(mkdirat(root, relative(path), mode));
}

static int store_link(const char *from, const char *to)
{
        return outcome(linkat(root, relative(from), root, relative(to), 0));
}

static int store_unlink(const char *path)
{
        char hidden[PATH_MAX];

        if (!has("hidden-remains"))
                return outcome(unlinkat(root, relative(path), 0));
        (void)snprintf(hidden, sizeof(hidden), ".%.*s/.fuse_hidden%016lx",
                       (int)(strrchr(path, '/') - path), path, random());
        return outcome(renameat(root, relative(path), root, hidden));
}

static int store_rmdir(const char *path)
{
        return outcome(unlinkat(root, relative(path), AT_REMOVEDIR));
}

/* Each handle is one of our descriptors. */
static bool has_handle_below(const char *path)
{
        char prefix[PATH_MAX], target[PATH_MAX];
        int length = snprintf(prefix, sizeof(prefix), "%s%s/", root_path, path);
        DIR *descriptors = opendir("/proc/self/fd");
        bool found = false;

        if (!descriptors)
                abort();
        for (const struct dirent *entry; !found && (entry = readdir(descriptors));) {
                ssize_t size =
                        readlinkat(dirfd(descriptors), entry->d_name, target, sizeof(target));
                found = size > length && memcmp(target, prefix, (size_t)length) == 0;
        }
        closedir(descriptors);
        return found;
}

/* The kernel does not wait for a release, so one may still be on its way. */
static bool stays_busy(const char *path)
{
        if (!has_handle_below(path))
                return false;
        usleep(RELEASE_WAIT_MICROSECONDS);
        return has_handle_below(path);
}

static int store_rename(const char *from, const char *to, unsigned flags)
{
        if (has("busy-directories") && stays_busy(from))
                return -EACCES;
        (void)snprintf(renamed_from, sizeof(renamed_from), "%s", strrchr(from, '/') + 1);
        (void)snprintf(renamed_to, sizeof(renamed_to), "%s", strrchr(to, '/') + 1);
        return outcome(renameat2(root, relative(from), root, relative(to), flags));
}

/* --- Files --- */

static int store_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
        int fd = openat(root, relative(path), file->flags & ~O_DIRECT, mode);
        if (fd < 0)
                return -errno;
        file->fh = (uint64_t)fd;
        return 0;
}

static int store_open(const char *path, struct fuse_file_info *file)
{
        return store_create(path, 0, file);
}

static int store_read(const char *path, char *buffer, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
        (void)path;
        return outcome(pread((int)file->fh, buffer, size, offset));
}

static int store_write(const char *path, const char *buffer, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
        struct stat st;
        (void)path;

        if (has("recheck-mode") && fstat((int)file->fh, &st) == 0 && !(st.st_mode & S_IWUSR))
                return -EACCES;
        return outcome(pwrite((int)file->fh, buffer, size, offset));
}

static int store_fallocate(const char *path, int mode, off_t offset, off_t length,
                           struct fuse_file_info *file)
{
        (void)path;
        return outcome(fallocate((int)file->fh, mode, offset, length));
}

static int store_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
        (void)path, (void)data_only, (void)file;
        if (has("file-sync-eio"))
                return -EIO;
        if (has("file-sync-einval"))
                return -EINVAL;
        return has("file-sync-enotsup") ? -EOPNOTSUPP : 0;
}

static int store_release(const char *path, struct fuse_file_info *file)
{
        (void)path;
        return outcome(close((int)file->fh));
}

static int store_truncate(const char *path, off_t size, struct fuse_file_info *file)
{
        (void)file;
        int fd = openat(root, relative(path), O_WRONLY);
        if (fd < 0)
                return -errno;
        int err = outcome(ftruncate(fd, size));
        close(fd);
        return err;
}

static int store_chmod(const char *path, mode_t mode, struct fuse_file_info *file)
{
        (void)file;
        return outcome(fchmodat(root, relative(path), mode, 0));
}

static int store_chown(const char *path, uid_t user, gid_t group, struct fuse_file_info *file)
{
        (void)file;
        return outcome(fchownat(root, relative(path), user, group, AT_SYMLINK_NOFOLLOW));
}

static int store_utimens(const char *path, const struct timespec times[2],
                         struct fuse_file_info *file)
{
        (void)file;
        return outcome(utimensat(root, relative(path), times, AT_SYMLINK_NOFOLLOW));
}

static const struct fuse_operations operations = {
        .init = store_init,
        .getattr = store_getattr,
        .statfs = store_statfs,
        .opendir = store_opendir,
        .readdir = store_readdir,
        .fsyncdir = store_fsyncdir,
        .releasedir = store_releasedir,
        .mkdir = store_mkdir,
        .link = store_link,
        .unlink = store_unlink,
        .rmdir = store_rmdir,
        .rename = store_rename,
        .create = store_create,
        .open = store_open,
        .read = store_read,
        .write = store_write,
        .fallocate = store_fallocate,
        .fsync = store_fsync,
        .release = store_release,
        .truncate = store_truncate,
        .chmod = store_chmod,
        .chown = store_chown,
        .utimens = store_utimens,
};

int main(int argc, char **argv)
{
        if (argc < 4) {
                (void)fputs("usage: quirky-store FOLDER SWITCHES [-o OPTIONS] MOUNTPOINT\n",
                            stderr);
                return 2;
        }
        root_path = realpath(argv[1], NULL);
        root = open(argv[1], O_RDONLY | O_DIRECTORY);
        switches = open(argv[2], O_RDONLY | O_DIRECTORY);
        if (!root_path || root < 0 || switches < 0) {
                perror("quirky-store");
                return 1;
        }
        umask(0);
        argv[2] = argv[0];
        return fuse_main(argc - 2, argv + 2, &operations, NULL);
}
