/* Preloaded, this makes the filesystem refuse to create names over 143 bytes, as eCryptfs does. */
#include <errno.h>
#include <linux/fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_NAME 143

int openat64(int folder, const char *name, int flags, unsigned mode);

int openat64(int folder, const char *name, int flags, unsigned mode)
{
        if ((flags & O_CREAT) && strlen(name) > LONGEST_NAME) {
                errno = ENAMETOOLONG;
                return -1;
        }
        return (int)syscall(SYS_openat, folder, name, flags | O_LARGEFILE, mode);
}
