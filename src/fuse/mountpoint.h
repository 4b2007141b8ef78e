/* Acting on our own mount from outside, while the workers serve it. */
#ifndef FUSE_MOUNTPOINT_H
#define FUSE_MOUNTPOINT_H

#include <stdbool.h>
#include <sys/types.h>

/* Each action first makes sure that the path still leads to this mount. */
struct mountpoint {
        const char *path;
        dev_t device;
};

/* Call just after mounting. */
struct mountpoint mountpoint_identify(const char *path);

/* Lets the kernel read further ahead than a FUSE daemon can ask for. Only root may. */
void mountpoint_raise_readahead(const struct mountpoint *point);

/* Has the kernel write back every dirty page. */
void mountpoint_flush(const struct mountpoint *point);

/* Unmounts unless a file is open or a working directory is inside. */
bool mountpoint_try_unmount(const struct mountpoint *point);

#endif
