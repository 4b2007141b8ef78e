#include "fuse/mountpoint.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define READAHEAD_KIB 4096

/* Asks the filesystem nothing. Returns 0 on failure. */
static dev_t device_at(const char *path)
{
        struct statx st;
        if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_SYMLINK_NOFOLLOW, 0, &st) < 0)
                return 0;
        return makedev(st.stx_dev_major, st.stx_dev_minor);
}

struct mountpoint mountpoint_identify(const char *path)
{
        return (struct mountpoint){ .path = path, .device = device_at(path) };
}

static bool is_in_place(const struct mountpoint *point)
{
        return point->device != 0 && device_at(point->path) == point->device;
}

void mountpoint_raise_readahead(const struct mountpoint *point)
{
        char path[64];
        (void)snprintf(path, sizeof(path), "/sys/class/bdi/%u:%u/read_ahead_kb",
                       major(point->device), minor(point->device));
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        if (fd < 0)
                return;
        (void)dprintf(fd, "%d\n", READAHEAD_KIB);
        close(fd);
}

/* Another process does the waiting. A thread of ours that waited for our own workers could not be
 * killed, and would keep the connection open for ever. */
static bool run(const char *const arguments[])
{
        pid_t child;
        int status;
        return posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ) ==
                       0 &&
               waitpid(child, &status, 0) == child && status == 0;
}

void mountpoint_flush(const struct mountpoint *point)
{
        if (is_in_place(point))
                run((const char *[]){ "sync", "-f", point->path, NULL });
}

bool mountpoint_try_unmount(const struct mountpoint *point)
{
        if (!is_in_place(point))
                return false;
        if (geteuid() == 0)
                return umount2(point->path, UMOUNT_NOFOLLOW) == 0;
        return run((const char *[]){ "fusermount3", "-u", "-q", "--", point->path, NULL });
}
