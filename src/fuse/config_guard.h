/* Stops a mount's writes once a sync tool has brought another machine's migration. What was written
 * under the old keys would be lost to all machines, or lock them out. */
#ifndef FUSE_CONFIG_GUARD_H
#define FUSE_CONFIG_GUARD_H

#include "fuse/libfuse.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

struct config_guard {
        atomic_bool has_paused; /* the mount has, since the last look */
        pthread_mutex_t lock;   /* guards the rest */
        double looked_at;
        pid_t asker;      /* for whom it last looked */
        struct stat seen; /* of the configuration's file */
        double retry_at;  /* if that could not be read, and otherwise 0 */
        bool has_stopped;
};

/* For each request: how long ago the mount last finished one. */
void config_guard_note_idle(struct config_guard *guard, double seconds);

/* For each request that would change the folder. Returns 0 or -EROFS. */
int config_guard_check(fuse_req_t req);

#endif
