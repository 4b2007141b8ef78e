/* Preloaded into a daemon, this makes its backing calls fail. The folder named by $FAULTS is the
 * switchboard: while a symlink "write", "read" or "sync" is there, those calls fail with the errno
 * that is its target. While "short" is there, reads and writes move at most that many bytes. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(function, symbol) ((__typeof__(function) *)dlsym(RTLD_NEXT, symbol))

static int setting(const char *name)
{
        char path[PATH_MAX], target[16] = "";
        (void)snprintf(path, sizeof(path), "%s/%s", getenv("FAULTS"), name);
        return readlink(path, target, sizeof(target) - 1) > 0 ? (int)strtol(target, NULL, 10) : 0;
}

static bool should_fail(const char *call)
{
        errno = setting(call);
        return errno != 0;
}

static size_t shortened(size_t length)
{
        size_t limit = (size_t)setting("short");
        return limit && limit < length ? limit : length;
}

ssize_t pwrite(int fd, const void *buf, size_t nbytes, off_t offset)
{
        return should_fail("write") ? -1
                                    : REAL(pwrite, "pwrite64")(fd, buf, shortened(nbytes), offset);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
        return should_fail("read") ? -1
                                   : REAL(pread, "pread64")(fd, buf, shortened(nbytes), offset);
}

int fsync(int fd)
{
        return should_fail("sync") ? -1 : REAL(fsync, "fsync")(fd);
}

int fdatasync(int fildes)
{
        return should_fail("sync") ? -1 : REAL(fdatasync, "fdatasync")(fildes);
}
