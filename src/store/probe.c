#include "store/probe.h"

#include "store/reach.h"
#include "util/clock.h"
#include "util/mode_override.h"
#include "util/small_file.h"
#include "util/text.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* No filesystem limits files to less. */
#define SAFE_FILE_SIZE ((off_t)1 << 30)

#define PROBE_LINK PROBE_FILE ".link"
#define PROBE_DIR PROBE_FILE ".d"
#define PROBE_MOVED PROBE_FILE ".moved"

#define FIRST_TRIAL ((size_t)256 << 10)
#define LARGEST_TRIAL ((size_t)16 << 20)
#define LONG_TRIAL_SECONDS 0.25

/* Returns 1 if a name of this length can be made, and 0 if it is too long. */
static int name_fits(int folder, size_t length)
{
        char name[NAME_MAX + 1] = PROBE_FILE;
        memset(name + strlen(PROBE_FILE), 'x', length - strlen(PROBE_FILE));

        int fd = or_errno(openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        if (fd == -ENAMETOOLONG || fd == -EINVAL || fd == -ENOENT) /* SMB: EINVAL or ENOENT */
                return 0;
        if (fd < 0 && fd != -EEXIST)
                return fd;
        if (fd >= 0)
                close(fd);
        int err = sys_remove(folder, name);
        return err ? err : 1;
}

/* statfs is not asked: stacked filesystems report the limit of the one beneath them. */
static int longest_name(int folder)
{
        struct stat before;
        size_t fits = sizeof(PROBE_FILE), too_long = NAME_MAX + 1;
        int result = sys_stat(folder, "", &before);
        if (result)
                return result;
        for (size_t length = NAME_MAX; result >= 0 && too_long - fits > 1;
             length = (fits + too_long) / 2) {
                result = name_fits(folder, length);
                *(result ? &fits : &too_long) = length;
        }
        sys_set_times(folder, TIMES_OF(&before));
        return result < 0 ? result : (int)fits;
}

/* The folder's mode is that of the plaintext root, which may well be 0555. */
int probe_name_max(const struct volume *volume)
{
        return (int)WITH_MODE_OVERRIDE(true, volume->root, longest_name(volume->root));
}

static bool works_given_room(int err)
{
        return err == 0 || err == -ENOSPC || err == -EDQUOT;
}

static int make_probe_file(const struct store *store, bool *is_named)
{
        int fd = store->fs.remote ? -1
                                  : openat(store->fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        *is_named = fd < 0;
        return *is_named ? or_errno(openat(store->fd, PROBE_FILE,
                                           O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600))
                         : fd;
}

/* Where each name shows a count of 1, punching a file would hole its other names unseen. */
static bool counts_links(int root)
{
        struct stat st;
        int err = or_errno(linkat(root, PROBE_FILE, root, PROBE_LINK, 0));
        return err ? works_given_room(err)
                   : sys_stat_fresh(root, PROBE_FILE, &st) == 0 && st.st_nlink == 2;
}

/* Where the filesystem has nameless files, it has hard links too, and the root is not touched. */
static int try_store(const struct store *store, struct probe *probe)
{
        struct stat root, st;
        int err = sys_stat(store->fd, "", &root);
        if (err)
                return err;
        bool is_named;
        int fd = make_probe_file(store, &is_named);
        if (fd < 0)
                return fd;

        if (sys_stat(fd, "", &st) == 0) {
                probe->owner = st.st_uid;
                probe->group = root.st_mode & S_ISGID ? probe->group : st.st_gid;
        }

        /* A directory that overlayfs merges from several layers has a link count of 1. */
        probe->has_lower_layer =
                store->fs.overlay && sys_stat(store->fd, "", &st) == 0 && st.st_nlink == 1;
        probe->sync_error = or_errno(fsync(fd));
        probe->can_split =
                !probe->has_lower_layer &&
                works_given_room(or_errno(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                                    0, BACKING_PAGE)));
        close(fd);
        if (is_named) {
                sys_remove(store->fd, PROBE_LINK);
                probe->can_split &= counts_links(store->fd);
                sys_remove(store->fd, PROBE_LINK);
                sys_remove(store->fd, PROBE_FILE);
                sys_set_times(store->fd, TIMES_OF(&root));
        }
        return 0;
}

/* A server that could not be tried may hide hard links. */
struct probe probe_store(const struct store *store)
{
        struct probe probe = { geteuid(), getegid(), .can_split = true };
        int err = (int)WITH_MODE_OVERRIDE(true, store->fd, try_store(store, &probe));
        probe.can_split &= works_given_room(err) || !store->fs.remote;
        return probe;
}

/* The bytes are random, as ciphertext is, so that no disk compresses them. */
static int time_disk(int fd, uint8_t *data, size_t length, struct disk_speed *speed)
{
        randombytes_buf_deterministic(data, length, (const uint8_t[randombytes_SEEDBYTES]){ 0 });
        double began = clock_seconds();
        int err = sys_write(fd, data, length, 0, NULL);
        if (err || (err = sys_sync(fd)))
                return err;

        double written = clock_seconds();
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        if (sys_read(fd, data, length, 0) != (ssize_t)length)
                return -EIO;
        *speed = (struct disk_speed){ (written - began) / (double)length,
                                      (clock_seconds() - written) / (double)length };
        return 0;
}

bool probe_speed(const struct store *store, uint64_t most, struct disk_speed *speed)
{
        struct stat root;
        bool is_named, is_known = false;
        most = MIN(most, LARGEST_TRIAL);
        int fd = most >= FIRST_TRIAL && sys_stat(store->fd, "", &root) == 0
                         ? make_probe_file(store, &is_named)
                         : -1;
        if (fd < 0)
                return false;

        uint8_t *data = malloc((size_t)most);
        for (size_t length = FIRST_TRIAL;
             data && length <= most && !time_disk(fd, data, length, speed); length *= 4) {
                is_known = true;
                if (speed->seconds_to_write * (double)length > LONG_TRIAL_SECONDS)
                        break;
        }
        free(data);
        close(fd);
        if (is_named) {
                sys_remove(store->fd, PROBE_FILE);
                sys_set_times(store->fd, TIMES_OF(&root));
        }
        return is_known;
}

static int write_rename_and_read(int root)
{
        char byte = 1;
        int fd = or_errno(openat(root, PROBE_DIR "/file", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        if (fd < 0)
                return 0;
        int err = sys_write(fd, &byte, 1, 0, NULL);
        if (close(fd) < 0 || err || renameat(root, PROBE_DIR, root, PROBE_MOVED) < 0)
                return 0;
        return small_file_read(root, PROBE_MOVED "/file", &byte, 1) == 1 ? 0 : -EIO;
}

static void remove_probe_dirs(int root)
{
        static const char *const paths[] = { PROBE_DIR "/file", PROBE_DIR, PROBE_MOVED "/file",
                                             PROBE_MOVED };
        for (size_t i = 0; i < LENGTH(paths); i++)
                sys_remove(root, paths[i]);
}

bool probe_loses_renamed_files(const struct store *store)
{
        struct stat root;
        if (!store->fs.remote || store->fs.network || sys_stat(store->fd, "", &root) < 0)
                return false;
        remove_probe_dirs(store->fd);
        bool loses =
                mkdirat(store->fd, PROBE_DIR, S_IRWXU) == 0 && write_rename_and_read(store->fd) < 0;
        remove_probe_dirs(store->fd);
        sys_set_times(store->fd, TIMES_OF(&root));
        return loses;
}

void probe_alias(struct store *store)
{
        struct stat st;
        if (geteuid() == 0 || sys_stat(store->fd, "", &st) < 0 || st.st_uid == geteuid())
                return;

        if (store->writable) {
                struct probe probe = probe_store(store);
                st.st_uid = probe.owner;
                st.st_gid = probe.group;
        } else if (sys_stat(store->fd, CONFIG_NAME, &st) < 0 || st.st_mode & (S_IRGRP | S_IROTH)) {
                return; /* others may read it too, so that we did proves no ownership */
        }
        store->has_alias = st.st_uid != geteuid() && store->fs.remote;
        store->alias_user = st.st_uid;
        store->alias_group = st.st_gid;
}

/* The rename cannot succeed, since its target is not empty. overlayfs gives EXDEV before it sees
 * that. */
static int rename_onto_full_directory(int root, int parent, const char *entry)
{
        struct stat before;
        int err = sys_stat(root, "", &before);
        if (err)
                return err;
        err = or_errno(mkdirat(root, PROBE_DIR, S_IRWXU));
        if (mkdirat(root, PROBE_DIR "/full", S_IRWXU) == 0 || errno == EEXIST)
                err = or_errno(renameat(parent, entry, root, PROBE_DIR));
        sys_remove(root, PROBE_DIR "/full");
        sys_remove(root, PROBE_DIR);
        sys_set_times(root, TIMES_OF(&before));
        return err;
}

bool probe_can_rename(struct inode *dir)
{
        const struct store *store = dir->store;
        const struct link *link = LIST_FIRST(&dir->links);
        return !store->fs.overlay || !link ||
               WITH_BACKING(link->parent,
                            WITH_MODE_OVERRIDE(true, store->fd,
                                               rename_onto_full_directory(store->fd, backing->fd,
                                                                          link->entry))) != -EXDEV;
}

bool probe_is_immutable(struct inode *dir, const char *entry)
{
        struct statx st = { 0 };
        if (!dir->store->fs.remote)
                WITH_BACKING(dir,
                             WITH_OVERRIDE(backing, or_errno(statx(backing->fd, entry,
                                                                   AT_SYMLINK_NOFOLLOW, 0, &st))));
        return st.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND);
}

/* Seeking past the largest size that the filesystem allows fails, and writes nothing. */
bool probe_size_fits(const struct store *store, off_t backing_size)
{
        int fd = backing_size < SAFE_FILE_SIZE ? -1
                                               : sys_open_regular(store->fd, DIR_ID_FILE, O_RDONLY);
        bool fits = fd < 0 || lseek(fd, backing_size, SEEK_SET) >= 0 || errno != EINVAL;
        if (fd >= 0)
                close(fd);
        return fits;
}
